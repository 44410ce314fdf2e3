package dev.sluice.http.body;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import dev.sluice.memory.MemoryPool;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * The memory that request bodies share.
 *
 * <p>A request states the most that it could need, but takes memory only as its bytes arrive, so
 * one that announces much and sends little holds little. It may take more only while the free
 * memory would cover all that it could still need. The request that grew last can therefore always
 * finish, and requests never wait for each other in a circle.
 */
final class MemoryBudget {
  /** What other borrowers give back to the heap wakes no waiter, so each looks this often. */
  private static final long GLANCE_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  private final MemoryPool.Share memory;
  private final int maxWaiters;
  private final Duration maxWait;

  private int waiters; // Guarded by this.

  /**
   * Creates a budget over a share that nothing else uses.
   *
   * @param maxWaiters each waiter blocks a thread, so this keeps some for requests that need not
   */
  MemoryBudget(MemoryPool.Share memory, int maxWaiters, Duration maxWait) {
    this.memory = memory;
    this.maxWaiters = maxWaiters;
    this.maxWait = maxWait;
  }

  /** A lease that holds nothing yet. One that could need more than there is will run alone. */
  Lease open(long mostNeeded) {
    return new Lease(Math.min(mostNeeded, memory.limit()));
  }

  /** Takes bytes once {@code stillNeeded} are free, and returns what is left of the patience. */
  private synchronized long take(long bytes, long stillNeeded, long patienceNanos) {
    if (memory.tryTake(bytes, stillNeeded)) {
      return patienceNanos;
    }
    if (waiters >= maxWaiters) {
      throw overloaded();
    }
    long deadline = System.nanoTime() + patienceNanos;
    waiters++;
    try {
      while (!memory.tryTake(bytes, stillNeeded)) {
        long left = deadline - System.nanoTime();
        if (left <= 0) {
          throw overloaded();
        }
        TimeUnit.NANOSECONDS.timedWait(this, Math.min(left, GLANCE_NANOS));
      }
      return deadline - System.nanoTime();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw Refusals.shuttingDown();
    } finally {
      waiters--;
    }
  }

  private synchronized void giveBack(long bytes) {
    memory.giveBack(bytes);
    notifyAll();
  }

  private static SluiceException overloaded() {
    return ErrorCode.OVERLOADED.because(
        "The memory for request bodies is in use. Try again shortly, or send smaller requests.");
  }

  /** One request's share. Used by one thread at a time. */
  final class Lease implements AutoCloseable {
    private final long mostNeeded;
    private long held;
    private long patienceNanos = maxWait.toNanos();

    private Lease(long mostNeeded) {
      this.mostNeeded = mostNeeded;
    }

    /** Holds at least this much from now on. Refuses once its waits add up to the longest wait. */
    void growTo(long bytes) {
      long more = Math.min(bytes, mostNeeded) - held;
      if (more > 0) {
        patienceNanos = take(more, mostNeeded - held, patienceNanos);
        held += more;
      }
    }

    boolean isEmpty() {
      return held == 0;
    }

    @Override
    public void close() {
      if (held > 0) {
        giveBack(held);
        held = 0;
      }
    }
  }
}
