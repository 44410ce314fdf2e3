package dev.sluice.embedded.write;

import java.util.concurrent.locks.LockSupport;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets entries gather before the writer's next round. A sync costs as much CPU as several small
 * requests, so many clients with little to write gain from fewer, fuller rounds. A few clients
 * never wait.
 */
final class CommitDelay {
  static final int MIN_ENTRIES = 4;

  /** So many share a sync well enough. Waiting for more would leave the cores idle during it. */
  static final int FULL_ENTRIES = 16;

  static final long MAX_NANOS = 1_000_000;

  private volatile @Nullable Thread waiting;

  /**
   * The longest delay after a small round. It is no longer than that round took, which the clients
   * that were just answered would otherwise wait for behind the next.
   */
  static long nanosAfter(int entries, long roundNanos) {
    return entries >= MIN_ENTRIES ? Math.min(roundNanos, MAX_NANOS) : 0;
  }

  /** Waits this long at most, or until a round's worth is queued. Only for the writer thread. */
  void await(long nanos, IntSupplier queued) {
    waiting = Thread.currentThread();
    if (queued.getAsInt() < FULL_ENTRIES) {
      LockSupport.parkNanos(nanos); // If it returns early, a round is merely smaller.
    }
    waiting = null;
  }

  /** Call this whenever the queue has grown. */
  void onQueued(int queued) {
    if (queued == FULL_ENTRIES) {
      LockSupport.unpark(waiting);
    }
  }
}
