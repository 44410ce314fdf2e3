package dev.sluice.kafka.read;

import dev.sluice.engine.TopicPartition;
import dev.sluice.kafka.topic.Offsets;
import java.util.UUID;

/** A partition, told apart from that of an earlier topic with the same name. */
record LogId(UUID topicId, TopicPartition partition) {
  String topic() {
    return partition.topic();
  }

  org.apache.kafka.common.TopicPartition kafka() {
    return Offsets.toKafka(partition);
  }
}
