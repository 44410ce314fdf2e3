package dev.sluice.http.body;

/**
 * A request's body: the range {@code [start, end)} of an array. Until it is closed it holds a share
 * of the memory for bodies, large enough for what is made from it too.
 */
public final class Body implements AutoCloseable {
  private final byte[] bytes;
  private final int start;
  private final int end;
  private final MemoryBudget.Lease lease;

  Body(byte[] bytes, int start, int end, MemoryBudget.Lease lease) {
    this.bytes = bytes;
    this.start = start;
    this.end = end;
    this.lease = lease;
  }

  public byte[] bytes() {
    return bytes;
  }

  public int start() {
    return start;
  }

  public int end() {
    return end;
  }

  public int length() {
    return end - start;
  }

  /** Whether the body is too small to hold a share of the memory. */
  public boolean isSmall() {
    return lease.isEmpty();
  }

  /** Another text under the same share of memory. */
  Body replacedBy(byte[] otherBytes, int otherStart, int otherEnd) {
    return new Body(otherBytes, otherStart, otherEnd, lease);
  }

  @Override
  public void close() {
    lease.close();
  }
}
