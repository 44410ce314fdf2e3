package dev.sluice.embedded.storage;

import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * A ceiling on bytes in flight, for which callers wait in order of arrival. A claim above the
 * ceiling passes when it is alone.
 */
final class ByteBudget {
  private static final int UNIT_BYTES = 64;

  private final int capacity;
  private final Semaphore free;

  ByteBudget(long bytes) {
    capacity = (int) Math.max(1, Math.min(Integer.MAX_VALUE, bytes / UNIT_BYTES));
    free = new Semaphore(capacity, true);
  }

  /**
   * Returns the units to give back, or 0 if there was no room by the deadline.
   *
   * @param makeRoom is called before the claim waits
   */
  int claim(long bytes, long deadlineNanos, Runnable makeRoom) {
    int units = (int) Math.min(capacity, bytes / UNIT_BYTES + 1);
    try {
      if (free.tryAcquire(units, 0, TimeUnit.NANOSECONDS)) {
        return units;
      }
      makeRoom.run();
      return free.tryAcquire(units, deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS)
          ? units
          : 0;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return 0;
    }
  }

  boolean hasWaiters() {
    return free.hasQueuedThreads();
  }

  void release(int units) {
    free.release(units);
  }
}
