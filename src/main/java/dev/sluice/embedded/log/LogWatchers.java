package dev.sluice.embedded.log;

import dev.sluice.engine.Reads;
import org.jspecify.annotations.Nullable;

/**
 * Those who wait for a log to change. A consumer has an entry for each of its partitions, so an
 * entry is one small object, linked to its neighbours. Telling them takes no lock: an entry that
 * has been removed still leads to those after it.
 */
final class LogWatchers {
  private volatile @Nullable WatcherNode first;

  synchronized Reads.Watch add(Runnable watcher) {
    var entry = new WatcherNode(watcher);
    WatcherNode second = first;
    entry.next = second;
    if (second != null) {
      second.previous = entry;
    }
    first = entry;
    return entry;
  }

  void notifyEach() {
    for (WatcherNode entry = first; entry != null; entry = entry.next) {
      if (!entry.removed) {
        LogManager.tell(entry.watcher);
      }
    }
  }

  private synchronized void remove(WatcherNode entry) {
    if (entry.removed) {
      return;
    }
    entry.removed = true;
    WatcherNode next = entry.next;
    if (entry.previous == null) {
      first = next;
    } else {
      entry.previous.next = next;
    }
    if (next != null) {
      next.previous = entry.previous;
    }
    entry.previous = null;
  }

  private final class WatcherNode implements Reads.Watch {
    private final Runnable watcher;
    private volatile @Nullable WatcherNode next;
    private volatile boolean removed;
    private @Nullable WatcherNode previous;

    WatcherNode(Runnable watcher) {
      this.watcher = watcher;
    }

    @Override
    public void close() {
      remove(this);
    }
  }
}
