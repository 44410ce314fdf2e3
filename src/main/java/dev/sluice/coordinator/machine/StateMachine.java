package dev.sluice.coordinator.machine;

import java.util.List;

/**
 * Logic that touches no clock, thread or disk, such as a consumer group. Time is an argument, and
 * whatever must happen outside is returned as effects.
 *
 * <p>It is not thread-safe. Its owner makes one call at a time, with a time in milliseconds that
 * never goes back, and then carries out what {@link #drain} returns, also after a refusal.
 *
 * @param <E> its effects
 */
public interface StateMachine<E> {
  /** The effects of the calls since the last drain, in order. */
  List<E> drain();

  /** When to call {@link #tick} at the latest, or {@link Long#MAX_VALUE}. */
  long nextDeadline();

  /** Does what is overdue. */
  void tick(long now);

  /** False while it holds nothing worth keeping. Its owner may then close it. */
  boolean exists();

  /** Releases the heap that it was charged for. It must not be used again. */
  void close();
}
