package dev.sluice.kafka.client;

import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.TopicPartition;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;

/** Converts between the types of Kafka's clients and the engine's. */
public final class KafkaTypes {
  private KafkaTypes() {}

  /** Kafka stores a commit without metadata as one with empty metadata. */
  public static PartitionOffset fromKafka(
      org.apache.kafka.common.TopicPartition partition, OffsetAndMetadata offset) {
    return new PartitionOffset(
        new TopicPartition(partition.topic(), partition.partition()),
        offset.offset(),
        offset.metadata().isEmpty() ? null : offset.metadata());
  }

  public static org.apache.kafka.common.TopicPartition toKafka(TopicPartition partition) {
    return new org.apache.kafka.common.TopicPartition(partition.topic(), partition.partition());
  }
}
