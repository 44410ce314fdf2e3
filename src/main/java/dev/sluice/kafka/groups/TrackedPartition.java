package dev.sluice.kafka.groups;

import dev.sluice.coordinator.machine.PartitionId;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.OffsetQuery;
import dev.sluice.engine.Reads;
import dev.sluice.engine.RecordSlice;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.TopicPartition;
import dev.sluice.kafka.topics.KafkaLogs;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** A partition's bounds as last heard. They only rise, and may be behind the cluster's. */
final class TrackedPartition {
  final PartitionId id;
  final TopicPartition name;
  final long createdSequence;

  private final KafkaLogs logs;
  private final UUID topicId;
  private final AtomicLong start = new AtomicLong();
  private final AtomicLong end = new AtomicLong();
  private final Set<Runnable> watchers = ConcurrentHashMap.newKeySet();
  private Reads.@Nullable Watch endWatch; // Guarded by this.

  TrackedPartition(KafkaLogs logs, UUID topicId, TopicPartition name, long createdSequence) {
    this.logs = logs;
    this.topicId = topicId;
    this.name = name;
    this.id = new PartitionId(topicId, name.partition());
    this.createdSequence = createdSequence;
  }

  long start() {
    return start.get();
  }

  long end() {
    return end.get();
  }

  void updateBounds(KafkaLogs.ReadableRange bounds) {
    advanceEnd(Math.max(bounds.start(), bounds.end()));
    start.accumulateAndGet(bounds.start(), Math::max);
  }

  RecordSlice read(long fromOffset, int maxRecords, long maxBytes, boolean atLeastOne) {
    try {
      RecordSlice slice =
          logs.read(topicId, name, fromOffset, end(), maxRecords, maxBytes, atLeastOne);
      advanceEnd(slice.nextOffset());
      return slice;
    } catch (SluiceException e) {
      if (e.code() == ErrorCode.OFFSET_OUT_OF_RANGE) {
        logs.bounds(List.of(name)).values().forEach(this::updateBounds);
      }
      throw e;
    }
  }

  /** The start and the end come from memory, so the caller refreshes them first, all at once. */
  long offsetOf(OffsetQuery place) {
    if (place instanceof OffsetQuery.Earliest) {
      return start();
    }
    if (place instanceof OffsetQuery.Latest) {
      return end();
    }
    long offset = logs.lookUp(name, place);
    advanceEnd(offset);
    return offset;
  }

  /** The cluster is watched for as long as anyone watches here. */
  synchronized Reads.Watch watch(Runnable onGrowth) {
    watchers.add(onGrowth);
    if (endWatch == null) {
      endWatch = logs.watchEnd(topicId, name, this::advanceEnd);
    }
    return () -> unwatch(onGrowth);
  }

  private synchronized void unwatch(Runnable onGrowth) {
    watchers.remove(onGrowth);
    if (watchers.isEmpty() && endWatch != null) {
      endWatch.close();
      endWatch = null;
    }
  }

  private void advanceEnd(long offset) {
    if (end.getAndAccumulate(offset, Math::max) < offset) {
      watchers.forEach(Runnable::run);
    }
  }
}
