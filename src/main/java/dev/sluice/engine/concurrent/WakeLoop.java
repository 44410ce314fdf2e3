package dev.sluice.engine.concurrent;

import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

/**
 * How every request waits for records: reads, polls and streams. A waiting request holds no thread.
 * Whatever may give it something to send calls {@link #wake}, and it makes another attempt.
 *
 * <p>Attempts never overlap, and no wake is lost: any number of wakes during an attempt cause one
 * more. A new loop is paused, and the first {@link #resume} makes the first attempt.
 */
public final class WakeLoop {
  private final Executor executor;
  private final BooleanSupplier attempt;

  /** Above zero while an attempt is due or under way, or the loop is paused. */
  private final AtomicInteger wakes = new AtomicInteger(1);

  /** How many of those wakes preceded the current attempt. */
  private volatile int seen;

  /**
   * Makes no attempt yet.
   *
   * @param attempt returns true to wait for the next wake, or false to pause the loop. It pauses
   *     for good once the request is answered, or until its asynchronous work calls {@link #resume}
   */
  public WakeLoop(Executor executor, BooleanSupplier attempt) {
    this.executor = executor;
    this.attempt = attempt;
  }

  /** Never blocks, so any thread may call it. */
  public void wake() {
    if (wakes.getAndIncrement() == 0) {
      executor.execute(this::run);
    }
  }

  /** Ends a pause. It makes an attempt if a wake has come since the last one began. */
  public void resume() {
    if (wakes.addAndGet(-seen) > 0) {
      executor.execute(this::run);
    }
  }

  private void run() {
    do {
      seen = wakes.get();
    } while (attempt.getAsBoolean() && wakes.addAndGet(-seen) > 0);
  }
}
