package dev.sluice.memory;

/**
 * What one borrower holds of the {@link MemoryPool}. No method waits for memory. Not thread-safe:
 * the borrower's own lock guards it.
 */
public final class MemoryLease {
  private final MemoryPool.UseAccount account;
  private long held;

  MemoryLease(MemoryPool.UseAccount account) {
    this.account = account;
  }

  public long held() {
    return held;
  }

  /** Takes all that is wanted, or nothing. */
  public boolean tryTake(long bytes) {
    return tryTake(bytes, bytes);
  }

  /** Takes {@code bytes} only if there is room for {@code needed}, which is at least as many. */
  public boolean tryTake(long bytes, long needed) {
    synchronized (account) {
      boolean fits = needed <= account.room();
      take(fits ? bytes : 0);
      return fits;
    }
  }

  /** Takes what is wanted, or the room that is left over {@code divisor} if that is less. */
  public void takeUpTo(long wanted, int divisor) {
    synchronized (account) {
      take(Math.max(0, Math.min(wanted, account.room() / divisor)));
    }
  }

  /** Takes without a check, for what {@link MemoryPool#hasRoom} has allowed or exists already. */
  public void take(long bytes) {
    if (bytes != 0) {
      held += bytes;
      account.add(bytes);
    }
  }

  public void giveBack(long bytes) {
    take(-bytes);
  }

  /** The lease can be used again afterwards. */
  public void giveBackAll() {
    giveBack(held);
  }
}
