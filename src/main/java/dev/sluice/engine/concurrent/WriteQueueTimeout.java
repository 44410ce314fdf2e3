package dev.sluice.engine.concurrent;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;

/**
 * Limits the waits for one queue of writes, which finish in order. While a write is past its
 * deadline nothing behind it can finish, so further changes and waits are refused at once. That
 * also bounds what piles up in the queue, however long it stalls.
 */
public final class WriteQueueTimeout {
  private final Duration timeout;
  private final AtomicInteger overdue = new AtomicInteger();

  public WriteQueueTimeout(Duration timeout) {
    this.timeout = timeout;
  }

  /** Whether a write is past its deadline, and has still not ended. */
  public boolean isOverdue() {
    return overdue.get() > 0;
  }

  /** Call this before a change is made. It refuses while a write is overdue. */
  public void requireProgress() {
    if (isOverdue()) {
      throw Refusals.timedOut(timeout).notWritten();
    }
  }

  /** The wait of a request for its own change, which may still take effect after the deadline. */
  public <T> CompletableFuture<T> forChange(CompletableFuture<T> write) {
    return limit(write, SluiceException::outcomeUnknown);
  }

  /** The wait of a request that only looks at what others have written. */
  public <T> CompletableFuture<T> forQuery(CompletableFuture<T> write) {
    return limit(write, UnaryOperator.identity());
  }

  private <T> CompletableFuture<T> limit(
      CompletableFuture<T> write, UnaryOperator<SluiceException> withOutcome) {
    if (write.isDone()) {
      return write;
    }
    if (isOverdue()) {
      return CompletableFuture.failedFuture(withOutcome.apply(Refusals.timedOut(timeout)));
    }
    return write
        .copy()
        .orTimeout(timeout.toMillis(), MILLISECONDS)
        .exceptionallyCompose(
            failure -> {
              if (!(failure instanceof TimeoutException)) {
                return CompletableFuture.failedFuture(failure);
              }
              overdue.incrementAndGet();
              var unused = write.whenComplete((value, ended) -> overdue.decrementAndGet());
              throw withOutcome.apply(Refusals.timedOut(timeout));
            });
  }
}
