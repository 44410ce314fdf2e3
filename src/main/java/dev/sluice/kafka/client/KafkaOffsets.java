package dev.sluice.kafka.client;

import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.TopicPartition;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;

/** Kafka's committed offsets as the engine's. */
public final class KafkaOffsets {
  private KafkaOffsets() {}

  /** Kafka stores a commit without metadata as one with empty metadata. */
  public static PartitionOffset fromKafka(
      org.apache.kafka.common.TopicPartition partition, OffsetAndMetadata offset) {
    return new PartitionOffset(
        new TopicPartition(partition.topic(), partition.partition()),
        offset.offset(),
        offset.metadata().isEmpty() ? null : offset.metadata());
  }
}
