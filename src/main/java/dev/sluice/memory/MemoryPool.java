package dev.sluice.memory;

import java.util.concurrent.atomic.AtomicLong;

/**
 * The one plan of the heap. The server, its engine and the threads that read have fixed parts. The
 * rest is a pool that everything else borrows from, so that no mix of loads can exceed it.
 *
 * <p>Borrowers stop at different levels: first what waits, then bodies, and connections last. A
 * server full of waiting polls can therefore still take the produce that ends them.
 */
public final class MemoryPool {
  /** A server with no load, and the default write buffer. */
  private static final long BASE_BYTES = 64 << 20;

  /** The tails of the logs or Kafka's read-ahead, and the wide socket buffers. */
  private static final long MAX_ENGINE_BYTES = 80 << 20;

  /** For the threads that read: whole batches, and a first record that is above its limit. */
  private static final int READERS_DIVISOR = 16;

  private static final long MIN_POOL_BYTES = 16 << 20;

  /**
   * What all request threads together can take beyond {@link #hasRoom}. Connections may overdraw by
   * as much, out of the server's fixed part, so that a burst of polls cannot lock everyone out.
   */
  private static final long OVERSHOOT_BYTES = 12 << 20;

  private final long poolBytes;
  private final AtomicLong free;
  private volatile long stateBytes;
  private final Share responses;

  /** What memory is borrowed for. */
  public enum Priority {
    WAITING(2),
    TRANSFER(1),
    CONNECTION(0);

    /** What it leaves free, in 32nds of the pool. */
    private final int leaves;

    Priority(int leaves) {
      this.leaves = leaves;
    }
  }

  public MemoryPool() {
    this(Runtime.getRuntime().maxMemory());
  }

  public MemoryPool(long heapBytes) {

    long engine = Math.min(MAX_ENGINE_BYTES, heapBytes / 8);
    long fixed = BASE_BYTES + engine + heapBytes / READERS_DIVISOR;
    poolBytes = Math.max(MIN_POOL_BYTES, heapBytes - fixed);
    free = new AtomicLong(poolBytes);
    responses = share(2);
  }

  public long poolBytes() {
    return poolBytes;
  }

  /** For records from their read until they are rendered, and for bytes that wait for a client. */
  public Share responses() {
    return responses;
  }

  /** A little below what the pool would allow, so that it does not vary with each connection. */
  public long maxWaiting(ConnectionFootprint each) {
    return poolBytes / 32 * 29 / (each.connectionBytes() + each.requestBytes());
  }

  public boolean hasRoom(Priority use, long bytes) {
    return free.get() - bytes >= floorOf(use);
  }

  /** Takes all that is wanted, or nothing. */
  public boolean tryTake(Priority use, long bytes) {
    long needed = floorOf(use) + bytes;
    return free.getAndUpdate(left -> left >= needed ? left - bytes : left) >= needed;
  }

  /** Takes what {@link #hasRoom} has allowed. Each thread may overshoot by one such take. */
  public void take(long bytes) {
    free.addAndGet(-bytes);
  }

  public void giveBack(long bytes) {
    free.addAndGet(bytes);
  }

  /**
   * A way into the pool for one kind of transfer, which holds at most the pool over the divisor.
   */
  public Share share(int divisor) {
    return new Share(poolBytes / divisor);
  }

  /** The pool less what stored state holds. */
  public long bytesForTraffic() {
    return poolBytes - stateBytes;
  }

  /** For the one {@link StateMemory}, under its monitor. */
  void setStateBytes(long bytes) {
    take(bytes - stateBytes);
    stateBytes = bytes;
  }

  public long usedBytes() {
    return poolBytes - free.get();
  }

  private long floorOf(Priority use) {
    return use == Priority.CONNECTION ? -OVERSHOOT_BYTES : poolBytes / 32 * use.leaves;
  }

  /** Borrows from the pool up to a limit of its own, and never waits. */
  public final class Share {
    private final long limit;
    private long held;

    private Share(long limit) {
      this.limit = limit;
    }

    public long limit() {
      return limit;
    }

    public boolean tryTake(long bytes) {
      return tryTake(bytes, bytes);
    }

    /** Takes bytes only if there is room for {@code needed}, which is at least as many. */
    public synchronized boolean tryTake(long bytes, long needed) {
      if (held + needed > limit || !hasRoom(Priority.TRANSFER, needed)) {
        return false;
      }
      held += bytes;
      take(bytes);
      return true;
    }

    /** Takes what is wanted, or the room that is left over the divisor if that is less. */
    public synchronized long takeUpTo(long wanted, int divisor) {
      long room = Math.min(limit - held, free.get() - floorOf(Priority.TRANSFER));
      long bytes = Math.max(0, Math.min(wanted, room / divisor));
      held += bytes;
      take(bytes);
      return bytes;
    }

    public synchronized void giveBack(long bytes) {
      held -= bytes;
      MemoryPool.this.giveBack(bytes);
    }
  }
}
