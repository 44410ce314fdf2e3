package dev.sluice.kafka.read;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The end of one partition, and the listeners that wait for it to move. Listeners run with no lock
 * held.
 */
final class WatchedEnd {
  private final Set<EndListener> listeners = ConcurrentHashMap.newKeySet();
  private volatile @Nullable Long end;
  private volatile long lastLeftNanos = System.nanoTime();

  /** Called on an engine thread. It must not block, and may get the same event twice. */
  interface EndListener {
    void reached(long end);

    void deleted();
  }

  void add(EndListener listener) {
    listeners.add(listener);
  }

  void remove(EndListener listener) {
    lastLeftNanos = System.nanoTime();
    listeners.remove(listener);
  }

  boolean isUnwatchedSince(long nanos) {
    return listeners.isEmpty() && lastLeftNanos - nanos < 0;
  }

  /** The highest end that was reported, if any was. */
  @Nullable Long end() {
    return end;
  }

  void reach(long offset) {
    Long before = end;
    if (before == null || offset > before) {
      end = offset;
      listeners.forEach(listener -> listener.reached(offset));
    }
  }

  void delete() {
    listeners.forEach(EndListener::deleted);
  }
}
