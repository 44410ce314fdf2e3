package dev.sluice.cli.migrate;

import static java.util.Objects.requireNonNull;

import dev.sluice.embedded.metadata.TopicRow;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.SluiceException;
import dev.sluice.kafka.client.KafkaClients;
import dev.sluice.kafka.client.KafkaFailures;
import dev.sluice.kafka.client.ReplicationDefaults;
import dev.sluice.kafka.client.TopicCreation;
import dev.sluice.kafka.client.TopicIds;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.UnknownMemberIdException;

/**
 * A migration's calls of Kafka's admin client: topics, their settings, end offsets and group
 * offsets.
 */
final class TargetCluster {
  private static final Duration PAUSE = Duration.ofMillis(20);

  private final Admin admin;
  private final int replicationFactor;

  TargetCluster(KafkaClients clients) {
    admin = clients.admin();
    if (TopicIds.support(admin) == TopicIds.Support.MISSING) {
      throw new MigrationException(TopicIds.REQUIRED + " Nothing was copied.");
    }
    replicationFactor = KafkaFailures.await(ReplicationDefaults.defaultFactor(clients));
  }

  int replicationFactor() {
    return replicationFactor;
  }

  /** Every topic's id, by its name. */
  Map<String, String> topicIds() {
    var ids = new HashMap<String, String>();
    KafkaFailures.await(admin.listTopics().listings())
        .forEach(topic -> ids.put(topic.name(), topic.topicId().toString()));
    return ids;
  }

  /** Fails if Kafka would refuse this topic. */
  void tryOut(TopicRow topic, Map<String, String> settings) {
    KafkaFailures.await(creation(topic, settings).validate(admin));
  }

  /** Creates a topic, and returns its id. */
  String create(TopicRow topic, Map<String, String> settings) {
    return KafkaFailures.await(creation(topic, settings).run(admin)).toString();
  }

  /** Every setting that the cluster has for a topic. */
  Map<String, String> settings(String topic) {
    Map<ConfigResource, Config> all =
        awaitOnceTopicIsKnown(() -> admin.describeConfigs(List.of(resource(topic))).all());
    var found = new HashMap<String, String>();
    requireNonNull(all.get(resource(topic)))
        .entries()
        .forEach(entry -> found.put(entry.name(), entry.value()));
    return found;
  }

  /** Sets some settings, and returns the others of {@code old} to the cluster's defaults. */
  void replaceSettings(String topic, Set<String> old, Map<String, String> settings) {
    var edits = new ArrayList<AlterConfigOp>();
    settings.forEach(
        (key, value) ->
            edits.add(new AlterConfigOp(new ConfigEntry(key, value), AlterConfigOp.OpType.SET)));
    for (String key : old) {
      if (!settings.containsKey(key)) {
        edits.add(new AlterConfigOp(new ConfigEntry(key, ""), AlterConfigOp.OpType.DELETE));
      }
    }
    KafkaFailures.await(admin.incrementalAlterConfigs(Map.of(resource(topic), edits)).all());
  }

  /** The high watermark of each partition. */
  long[] endOffsets(String topic, int partitions) {
    var wanted = new HashMap<TopicPartition, OffsetSpec>();
    for (int partition = 0; partition < partitions; partition++) {
      wanted.put(new TopicPartition(topic, partition), OffsetSpec.latest());
    }
    long[] ends = new long[partitions];
    awaitOnceTopicIsKnown(() -> admin.listOffsets(wanted).all())
        .forEach((partition, end) -> ends[partition.partition()] = end.offset());
    return ends;
  }

  void commit(String group, Map<TopicPartition, OffsetAndMetadata> offsets) {
    KafkaFuture<Void> committed = admin.alterConsumerGroupOffsets(group, offsets).all();
    Throwable failure = KafkaFailures.failureOf(committed);
    if (failure != null && KafkaFailures.is(failure, UnknownMemberIdException.class)) {
      throw new MigrationException(
          "Group '%s' has members in the cluster, so its offsets cannot be set. Stop them, and run this again."
              .formatted(group));
    }
    KafkaFailures.await(committed);
  }

  private TopicCreation creation(TopicRow topic, Map<String, String> settings) {
    return new TopicCreation(topic.name(), topic.partitionCount(), replicationFactor, settings);
  }

  private static ConfigResource resource(String topic) {
    return new ConfigResource(ConfigResource.Type.TOPIC, topic);
  }

  /**
   * Retries while the topic is not found: brokers learn of a new topic after it has been confirmed.
   */
  private static <T> T awaitOnceTopicIsKnown(Supplier<Future<T>> call) {
    long deadline = System.nanoTime() + KafkaClients.CALL_TIMEOUT.toNanos();
    while (true) {
      try {
        return KafkaFailures.await(call.get());
      } catch (SluiceException e) {
        if (e.code() != ErrorCode.TOPIC_NOT_FOUND || System.nanoTime() - deadline > 0) {
          throw e;
        }
      }
      LockSupport.parkNanos(PAUSE.toNanos());
    }
  }
}
