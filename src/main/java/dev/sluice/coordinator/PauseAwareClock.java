package dev.sluice.coordinator;

import java.util.function.LongSupplier;

/**
 * Milliseconds in which this process ran. While it is stopped, by a signal, a long collection or a
 * suspended machine, no consumer can reach it, so that time must count towards no timeout.
 *
 * <p>Its owner reads it every {@link #TICK_MS}. A much longer gap between two readings is a pause.
 */
final class PauseAwareClock {
  static final long TICK_MS = 100;

  /** The most that a gap counts for. It is well below the shortest timeout of a consumer. */
  private static final long MAX_GAP_MS = 2 * TICK_MS;

  private final LongSupplier source;
  private long lastReading;
  private long elapsed;

  PauseAwareClock(LongSupplier source) {
    this.source = source;
    lastReading = source.getAsLong();
  }

  synchronized long now() {
    long reading = source.getAsLong();
    elapsed += Math.min(reading - lastReading, MAX_GAP_MS);
    lastReading = reading;
    return elapsed;
  }
}
