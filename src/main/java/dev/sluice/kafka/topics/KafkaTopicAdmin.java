package dev.sluice.kafka.topics;

import static java.util.Objects.requireNonNullElse;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Limits;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.Topic;
import dev.sluice.engine.TopicConfig;
import dev.sluice.engine.TopicSetting;
import dev.sluice.engine.Topics;
import dev.sluice.kafka.client.CallDeadline;
import dev.sluice.kafka.client.KafkaClients;
import dev.sluice.kafka.client.KafkaCluster;
import dev.sluice.kafka.client.TopicCreator;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.CreatePartitionsOptions;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.common.TopicCollection;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * Creates, alters and deletes topics. The controller confirms a change before the brokers know of
 * it, so each method also waits until they show it.
 */
final class KafkaTopicAdmin {
  private static final Duration PAUSE = Duration.ofMillis(5);
  private static final String MIN_IN_SYNC = TopicSetting.MIN_INSYNC_REPLICAS.key();
  private static final int DELETIONS_REMEMBERED = 256;

  /** The latest deletions, the oldest first. */
  private final Queue<UUID> deleted = new ConcurrentLinkedQueue<>();

  private final KafkaCluster cluster;
  private final TopicMetadataCache metadata;
  private final Limits limits;
  private final TopicCreator creator;

  KafkaTopicAdmin(KafkaCluster cluster, TopicMetadataCache metadata) {
    this.cluster = cluster;
    this.metadata = metadata;
    this.limits = cluster.options().limits();
    this.creator = new TopicCreator(cluster.clients(), cluster.health()::requireReachable);
  }

  KafkaTopicMetadata create(Topics.NewTopic topic) {
    Map<String, String> given = checked(topic.config(), List.of());
    checkGrowth(0, topic.partitions());
    cluster.health().requireReachable();
    int factor = factorFor(topic.replicationFactor());
    checkMinInSync(given, factor);
    var settings = new HashMap<>(ownDefaults(factor));
    settings.putAll(given);
    try {
      creator.create(topic.name(), topic.partitions(), factor, settings, /* dryRun= */ false);
    } catch (SluiceException e) {
      if (e.code() == ErrorCode.TOPIC_EXISTS) {
        awaitShown(topic.name(), Optional::isPresent); // Another request may have just made it.
        throw ErrorCode.TOPIC_EXISTS
            .because("Topic '" + topic.name() + "' already exists. Use it, or choose another name.")
            .at("name");
      }
      throw e;
    }
    return awaitShown(topic.name(), Optional::isPresent).orElseThrow();
  }

  KafkaTopicMetadata alter(String name, Topics.TopicUpdate alteration) {
    KafkaTopicMetadata before = metadata.load(name);
    int from = before.topic().partitionCount();
    int to = requireNonNullElse(alteration.partitions(), from);
    var set = new HashMap<>(checked(alteration.config(), alteration.resetConfig()));
    checkMinInSync(set, before.replicationFactor());
    checkGrowth(from, to);
    var unset = new HashSet<>(alteration.resetConfig());
    ownDefaults(before.replicationFactor())
        .forEach(
            (key, value) -> {
              if (unset.remove(key)) {
                set.put(key, value);
              }
            });
    // Kafka takes these as two requests. The second gets a dry run first, so a refusal changes
    // nothing.
    grow(name, from, to, true);
    if (!set.isEmpty() || !unset.isEmpty()) {
      cluster.await(cluster.clients().alterSettings(name, set, unset));
    }
    grow(name, from, to, false);
    return awaitShown(name, now -> now.isEmpty() || shows(now.get().topic(), to, set, unset))
        .orElseThrow(() -> Refusals.topicNotFound(name));
  }

  void delete(String name) {
    UUID id = metadata.load(name).topic().id();
    var kafkaId = new Uuid(id.getMostSignificantBits(), id.getLeastSignificantBits());
    deleted.add(id); // First: a listing may lack the topic before Kafka responds.
    if (deleted.size() > DELETIONS_REMEMBERED) {
      deleted.poll();
    }
    try {
      cluster.await(
          cluster.admin().deleteTopics(TopicCollection.ofTopicIds(List.of(kafkaId))).all());
    } catch (SluiceException e) {
      deleted.remove(id);
      throw e;
    }
    awaitShown(name, now -> now.filter(known -> known.topic().id().equals(id)).isEmpty());
  }

  boolean hasDeleted(UUID id) {
    return deleted.contains(id);
  }

  /** The defaults that the API promises, whatever the cluster's own are. */
  private Map<String, String> ownDefaults(int factor) {
    return Map.of(
        TopicSetting.MAX_MESSAGE_BYTES.key(),
        Integer.toString(limits.recordSize()),
        MIN_IN_SYNC,
        Integer.toString(TopicCreator.defaultMinInSync(factor)));
  }

  private Map<String, String> checked(Map<String, String> set, List<String> reset) {
    return TopicConfig.defaults(limits).with(set, reset).overrides();
  }

  private int factorFor(@Nullable Integer wanted) {
    if (wanted == null) {
      return creator.defaultFactor();
    }
    int brokers = creator.brokerCount(wanted);
    if (wanted > brokers) {
      throw ErrorCode.INVALID_REQUEST
          .because(
              "Each replica needs a broker, and the cluster has " + brokers + ". Ask for fewer.")
          .at("replicationFactor");
    }
    return wanted;
  }

  private static void checkMinInSync(Map<String, String> settings, int factor) {
    if (Integer.parseInt(settings.getOrDefault(MIN_IN_SYNC, "1")) > factor) {
      throw ErrorCode.INVALID_REQUEST
          .because(MIN_IN_SYNC + " must be at most the replicationFactor, which is " + factor + ".")
          .at("config." + MIN_IN_SYNC);
    }
  }

  private void checkGrowth(int from, int to) {
    if (to < from) {
      throw Refusals.partitionsOnlyGrow(from);
    }
    if (to > from && to > limits.topicPartitions()) {
      throw Refusals.limitExceeded(
              "partitions in one topic", limits.topicPartitions(), "topic-partitions")
          .at("partitions");
    }
  }

  private void grow(String name, int from, int to, boolean trial) {
    if (to > from) {
      var options = new CreatePartitionsOptions().validateOnly(trial);
      var growth = Map.of(name, NewPartitions.increaseTo(to));
      cluster.await(cluster.admin().createPartitions(growth, options).all());
    }
  }

  private static boolean shows(
      Topic topic, int partitions, Map<String, String> set, Set<String> unset) {
    Map<String, String> overrides = topic.config().overrides();
    return topic.partitionCount() >= partitions
        && overrides.entrySet().containsAll(set.entrySet())
        && unset.stream().noneMatch(overrides::containsKey);
  }

  private Optional<KafkaTopicMetadata> awaitShown(
      String name, Predicate<Optional<KafkaTopicMetadata>> changed) {
    CallDeadline deadline = CallDeadline.after(KafkaClients.CALL_TIMEOUT);
    while (true) {
      Optional<KafkaTopicMetadata> now = metadata.find(name);
      if (changed.test(now)) {
        return now;
      }
      if (deadline.hasPassed()) {
        throw ErrorCode.ENGINE_UNAVAILABLE.because(
            "Kafka took the change to topic '%s', but does not show it. Look at the topic again."
                .formatted(name));
      }
      LockSupport.parkNanos(PAUSE.toNanos());
    }
  }
}
