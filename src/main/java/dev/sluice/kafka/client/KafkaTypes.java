package dev.sluice.kafka.client;

import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.TopicPartition;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;

/** Converts between the types of Kafka's clients and the engine's. */
public final class KafkaTypes {
  private KafkaTypes() {}

  /** Kafka stores a commit without metadata as one with empty metadata. */
  private static PartitionOffset fromKafka(
      org.apache.kafka.common.TopicPartition partition, OffsetAndMetadata offset) {
    return new PartitionOffset(
        new TopicPartition(partition.topic(), partition.partition()),
        offset.offset(),
        offset.metadata().isEmpty() ? null : offset.metadata());
  }

  /** A group's committed offsets. Kafka gives null for a partition that has none. */
  public static List<PartitionOffset> fromKafka(
      Map<org.apache.kafka.common.TopicPartition, OffsetAndMetadata> offsets) {
    return offsets.entrySet().stream()
        .filter(each -> each.getValue() != null)
        .map(each -> fromKafka(each.getKey(), each.getValue()))
        .toList();
  }

  public static org.apache.kafka.common.TopicPartition toKafka(TopicPartition partition) {
    return new org.apache.kafka.common.TopicPartition(partition.topic(), partition.partition());
  }
}
