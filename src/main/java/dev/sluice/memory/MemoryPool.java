package dev.sluice.memory;

import static java.util.Objects.requireNonNull;

import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The part of the heap that stored state, connections and requests share, so that no mix of loads
 * can exceed it. It only counts bytes. The one way to borrow is a {@link MemoryLease}.
 *
 * <p>Thread-safe, and nothing here waits for memory.
 */
public final class MemoryPool {
  /**
   * What all request threads together can take beyond {@link #hasRoom}. Connections may overdraw by
   * as much, out of the server's fixed part, so that a burst of polls cannot lock everyone out.
   */
  private static final long OVERDRAFT_BYTES = 12 << 20;

  private final long poolBytes;
  private final AtomicLong free;
  private final Map<MemoryPurpose, UseAccount> accounts = new EnumMap<>(MemoryPurpose.class);

  public MemoryPool() {
    this(HeapPlan.ofProcess().heapBytes());
  }

  public MemoryPool(long heapBytes) {
    poolBytes = new HeapPlan(heapBytes).poolBytes();
    free = new AtomicLong(poolBytes);
    for (MemoryPurpose use : MemoryPurpose.values()) {
      accounts.put(use, new UseAccount(use));
    }
  }

  /** A lease that holds nothing yet. */
  public MemoryLease lease(MemoryPurpose use) {
    return new MemoryLease(accountOf(use));
  }

  public boolean hasRoom(MemoryPurpose use, long bytes) {
    return bytes <= accountOf(use).room();
  }

  /** The most that all leases of one use may hold. */
  public long limitOf(MemoryPurpose use) {
    return accountOf(use).limit;
  }

  public long poolBytes() {
    return poolBytes;
  }

  public long usedBytes() {
    return poolBytes - free.get();
  }

  /** The pool less what stored state holds. */
  public long bytesForTraffic() {
    return poolBytes - accountOf(MemoryPurpose.STATE).held.get();
  }

  /** A little below what the pool would allow, so that it does not vary with each connection. */
  public long maxWaiting(ConnectionFootprint each) {
    return poolBytes / 32 * 29 / (each.connectionBytes() + each.requestBytes());
  }

  private UseAccount accountOf(MemoryPurpose use) {
    return requireNonNull(accounts.get(use));
  }

  /** What all leases of one use hold. Its monitor makes a check and its take one step. */
  final class UseAccount {
    private final long floor;
    private final long limit;
    private final AtomicLong held = new AtomicLong();

    private UseAccount(MemoryPurpose use) {
      floor = use == MemoryPurpose.CONNECTIONS ? -OVERDRAFT_BYTES : poolBytes / 32 * use.leavesFree;
      limit = use.poolDivisor == 0 ? Long.MAX_VALUE : poolBytes / use.poolDivisor;
    }

    long room() {
      return Math.min(limit - held.get(), free.get() - floor);
    }

    void add(long bytes) {
      held.addAndGet(bytes);
      free.addAndGet(-bytes);
    }
  }
}
