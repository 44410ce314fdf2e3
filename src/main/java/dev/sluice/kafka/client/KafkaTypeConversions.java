package dev.sluice.kafka.client;

import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.TopicPartition;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;

/** Converts between the types of Kafka's clients and the engine's. */
public final class KafkaTypeConversions {
  private KafkaTypeConversions() {}

  /** A group's commits. Kafka gives null for no commit, and "" for no metadata. */
  public static List<PartitionOffset> fromKafka(
      Map<org.apache.kafka.common.TopicPartition, OffsetAndMetadata> commits) {
    var offsets = new ArrayList<PartitionOffset>();
    commits.forEach(
        (at, commit) -> {
          if (commit != null) {
            var partition = new TopicPartition(at.topic(), at.partition());
            String metadata = commit.metadata().isEmpty() ? null : commit.metadata();
            offsets.add(new PartitionOffset(partition, commit.offset(), metadata));
          }
        });
    return offsets;
  }

  public static org.apache.kafka.common.TopicPartition toKafka(TopicPartition partition) {
    return new org.apache.kafka.common.TopicPartition(partition.topic(), partition.partition());
  }
}
