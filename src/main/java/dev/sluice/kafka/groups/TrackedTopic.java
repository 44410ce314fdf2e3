package dev.sluice.kafka.groups;

import dev.sluice.coordinator.ReadableTopic;
import dev.sluice.coordinator.machine.PartitionId;
import dev.sluice.engine.OffsetQuery;
import dev.sluice.engine.Reads;
import dev.sluice.engine.RecordSlice;
import dev.sluice.engine.TopicPartition;
import java.util.List;
import java.util.UUID;

/** A topic of the cluster. When it grows, a new one takes over its partitions. */
record TrackedTopic(UUID id, String name, List<TrackedPartition> partitions)
    implements ReadableTopic {
  @Override
  public int partitionCount() {
    return partitions.size();
  }

  @Override
  public PartitionId partitionId(int partition) {
    return partitions.get(partition).id;
  }

  @Override
  public TopicPartition partitionName(int partition) {
    return partitions.get(partition).name;
  }

  @Override
  public long logStartOffset(int partition) {
    return partitions.get(partition).start();
  }

  @Override
  public long highWatermark(int partition) {
    return partitions.get(partition).end();
  }

  @Override
  public long createdSequence(int partition) {
    return partitions.get(partition).createdSequence;
  }

  @Override
  public RecordSlice read(
      int partition, long fromOffset, int maxRecords, long maxBytes, boolean atLeastOne) {
    return partitions.get(partition).read(fromOffset, maxRecords, maxBytes, atLeastOne);
  }

  @Override
  public long offsetOf(int partition, OffsetQuery place) {
    return partitions.get(partition).offsetOf(place);
  }

  @Override
  public Reads.Watch watch(int partition, Runnable onGrowth) {
    return partitions.get(partition).watch(onGrowth);
  }
}
