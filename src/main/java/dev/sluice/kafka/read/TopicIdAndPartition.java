package dev.sluice.kafka.read;

import dev.sluice.engine.TopicPartition;
import dev.sluice.kafka.client.KafkaTypeConversions;
import java.util.UUID;

/** A partition, told apart from that of an earlier topic with the same name. */
record TopicIdAndPartition(UUID topicId, TopicPartition partition) {
  String topic() {
    return partition.topic();
  }

  org.apache.kafka.common.TopicPartition kafka() {
    return KafkaTypeConversions.toKafka(partition);
  }
}
