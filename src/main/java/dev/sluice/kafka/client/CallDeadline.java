package dev.sluice.kafka.client;

import dev.sluice.engine.Refusals;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;

/** A timeout that several waits in a row share. */
public record CallDeadline(long nanos) {
  public static CallDeadline after(Duration time) {
    return new CallDeadline(System.nanoTime() + time.toNanos());
  }

  public boolean hasPassed() {
    return System.nanoTime() - nanos >= 0;
  }

  /** At least 1, since some calls take 0 to mean for ever. */
  public int millisLeft() {
    return (int) Math.max(1, TimeUnit.NANOSECONDS.toMillis(nanos - System.nanoTime()));
  }

  /** Returns whether the lock was acquired before the deadline. */
  public boolean tryLock(Lock lock) {
    try {
      return lock.tryLock(millisLeft(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw Refusals.shuttingDown();
    }
  }

  /** Waits on a monitor that the caller holds, until it is notified or the deadline passes. */
  void waitOn(Object monitor) {
    try {
      TimeUnit.MILLISECONDS.timedWait(monitor, millisLeft());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw Refusals.shuttingDown();
    }
  }
}
