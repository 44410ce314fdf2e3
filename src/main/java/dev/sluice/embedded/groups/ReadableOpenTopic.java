package dev.sluice.embedded.groups;

import dev.sluice.coordinator.ReadableTopic;
import dev.sluice.coordinator.machine.PartitionId;
import dev.sluice.embedded.topics.OpenTopic;
import dev.sluice.engine.OffsetQuery;
import dev.sluice.engine.Reads;
import dev.sluice.engine.RecordSlice;
import dev.sluice.engine.Topic;
import dev.sluice.engine.TopicPartition;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;

/** A topic of the embedded engine, as the coordinator needs it. */
record ReadableOpenTopic(UUID id, String name, List<PartitionId> partitions, OpenTopic open)
    implements ReadableTopic {

  static ReadableOpenTopic of(OpenTopic open) {
    Topic topic = open.topic();
    List<PartitionId> partitions =
        IntStream.range(0, topic.partitionCount())
            .mapToObj(p -> new PartitionId(topic.id(), p))
            .toList();
    return new ReadableOpenTopic(topic.id(), topic.name(), partitions, open);
  }

  @Override
  public int partitionCount() {
    return partitions.size();
  }

  @Override
  public PartitionId partitionId(int partition) {
    return partitions.get(partition);
  }

  @Override
  public TopicPartition partitionName(int partition) {
    return open.log(partition).identity().partition();
  }

  @Override
  public long logStartOffset(int partition) {
    return open.log(partition).logStartOffset();
  }

  @Override
  public long highWatermark(int partition) {
    return open.log(partition).highWatermark();
  }

  @Override
  public long createdSequence(int partition) {
    return open.createdSequence(partition);
  }

  @Override
  public RecordSlice read(
      int partition, long fromOffset, int maxRecords, long maxBytes, boolean atLeastOne) {
    return open.log(partition).read(fromOffset, maxRecords, maxBytes, atLeastOne);
  }

  @Override
  public long offsetOf(int partition, OffsetQuery place) {
    return open.log(partition).offsetOf(place);
  }

  @Override
  public Reads.Watch watch(int partition, Runnable onGrowth) {
    return open.log(partition).watch(onGrowth);
  }
}
