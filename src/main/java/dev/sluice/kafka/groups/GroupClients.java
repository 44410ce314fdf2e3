package dev.sluice.kafka.groups;

import dev.sluice.engine.ErrorCode;
import dev.sluice.kafka.client.ClusterHealth;
import dev.sluice.kafka.client.InternalTopic;
import dev.sluice.kafka.client.InternalTopics;
import dev.sluice.kafka.client.KafkaClients;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadFactory;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;

/** The clients and internal topics that the parts of this package share. */
record GroupClients(
    KafkaClients clients, ClusterHealth health, InternalTopics internalTopics, ShardLayout layout) {
  /** Marks this package's clients. Its calls never queue behind a slow change of topics. */
  static final String ROLE = "groups";

  static GroupClients of(KafkaClients clients, ClusterHealth health) {
    var topics = new InternalTopics(clients);
    var layout =
        new ShardLayout(
            topics.name(InternalTopic.GROUPS),
            topics.name(InternalTopic.DIRECTORY),
            clients.options().namespace());
    return new GroupClients(clients, health, topics, layout);
  }

  Admin admin() {
    return clients.admin(ROLE);
  }

  /** After one success this answers from memory. */
  void ensureTopics() {
    internalTopics.ensure(InternalTopic.DIRECTORY);
    if (internalTopics.ensure(InternalTopic.GROUPS) < ShardLayout.SHARDS) {
      throw ErrorCode.ENGINE_UNAVAILABLE.because(
          "The topic %s needs %s partitions. Add the missing ones, and restart Sluice."
              .formatted(layout.groupsTopic, ShardLayout.SHARDS));
    }
  }

  /** The end of everything acknowledged, open transactions included. */
  long highWatermark(TopicPartition partition) {
    var answer = admin().listOffsets(Map.of(partition, OffsetSpec.latest()));
    return health.await(answer.partitionResult(partition)).offset();
  }

  /** A consumer that stands at the start of a partition. Close it with {@link #discard}. */
  KafkaConsumer<byte[], byte[]> reader(TopicPartition partition, String isolation, int waitMs) {
    var reader =
        clients.consumer(
            ROLE,
            Map.of(
                "isolation.level", isolation,
                "auto.offset.reset", "earliest",
                "fetch.max.wait.ms", waitMs));
    reader.assign(List.of(partition));
    return reader;
  }

  static void discard(KafkaConsumer<byte[], byte[]> reader) {
    reader.close(CloseOptions.timeout(Duration.ZERO));
  }

  static ThreadFactory threads(String name) {
    return task -> {
      var thread = new Thread(task, "sluice-" + ROLE + "-" + name);
      thread.setDaemon(true);
      return thread;
    };
  }
}
