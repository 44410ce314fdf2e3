package dev.sluice.embedded.log;

import dev.sluice.engine.Reads;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The callbacks that wait for a log to change, as a linked list. A consumer has one for each of its
 * partitions, so each is a single small node. Adding and removing take this object's lock.
 * Notifying takes none, because a removed node still points to those after it.
 */
final class LogWatchers {
  private static final Logger LOG = LoggerFactory.getLogger(LogWatchers.class);

  private volatile @Nullable WatcherNode first;

  synchronized Reads.Watch add(Runnable watcher) {
    var node = new WatcherNode(watcher);
    WatcherNode second = first;
    node.next = second;
    if (second != null) {
      second.previous = node;
    }
    first = node;
    return node;
  }

  void notifyEach() {
    for (WatcherNode node = first; node != null; node = node.next) {
      if (!node.removed) {
        try {
          node.watcher.run();
        } catch (RuntimeException e) { // A reader's bug must not stop all writing.
          LOG.error("A watcher failed", e);
        }
      }
    }
  }

  private synchronized void remove(WatcherNode node) {
    if (node.removed) {
      return;
    }
    node.removed = true;
    WatcherNode next = node.next;
    if (node.previous == null) {
      first = next;
    } else {
      node.previous.next = next;
    }
    if (next != null) {
      next.previous = node.previous;
    }
    node.previous = null;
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
