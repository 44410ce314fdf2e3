package dev.sluice.coordinator;

import dev.sluice.engine.Reads;
import dev.sluice.group.Group;
import dev.sluice.group.PartitionId;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * What links one consumer to the world: its cell, its watches on logs, and its poll. An engine's
 * thread reports new records here without taking any lock.
 */
final class Session {
  final String id;

  /** Changes once at most, when a consumer without a group subscribes. */
  volatile GroupCell cell;

  private final AtomicReference<@Nullable PendingPoll> poll = new AtomicReference<>();
  private final Set<PartitionId> grown = ConcurrentHashMap.newKeySet();
  private final Queue<PartitionId> unreported = new ConcurrentLinkedQueue<>();

  /** Guarded by the cell's lock. */
  private final Map<PartitionId, Reads.Watch> watches = new HashMap<>();

  Session(String id, GroupCell cell) {
    this.id = id;
    this.cell = cell;
  }

  void watch(PartitionId partition, ReadableTopic topic) {
    watches.put(partition, topic.watch(partition.partition(), () -> recordsArrived(partition)));
    flag(partition); // It may have grown since the group last looked.
  }

  void unwatch(PartitionId partition) {
    Reads.Watch watch = watches.remove(partition);
    if (watch != null) {
      watch.close();
    }
  }

  void unwatchAll() {
    watches.values().forEach(Reads.Watch::close);
    watches.clear();
  }

  /** Tells the group which partitions have grown since the last time. Under the cell's lock. */
  void reportArrivals(Group group) {
    for (PartitionId partition; (partition = unreported.poll()) != null; ) {
      grown.remove(partition);
      group.recordsArrived(id, partition);
    }
  }

  /** Makes this the poll that is woken, and returns the one that was. Under the cell's lock. */
  @Nullable PendingPoll attach(PendingPoll pending) {
    return poll.getAndSet(pending);
  }

  void detach(PendingPoll pending) {
    poll.compareAndSet(pending, null);
  }

  @Nullable PendingPoll poll() {
    return poll.get();
  }

  private void flag(PartitionId partition) {
    if (grown.add(partition)) {
      unreported.add(partition);
    }
  }

  private void recordsArrived(PartitionId partition) {
    flag(partition);
    PendingPoll pending = poll.get();
    if (pending != null) {
      pending.wake();
    }
  }
}
