package dev.sluice.kafka.client;

import static java.util.Objects.requireNonNull;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.SluiceException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;

/**
 * The compacted topics that hold Sluice's own state. No user can name one, and no list shows it.
 */
public final class InternalTopics {
  private static final Duration PAUSE = Duration.ofMillis(20);
  private static final String WRONG_POLICY =
      "The topic %s has cleanup.policy=%s, under which Kafka deletes Sluice's own state."
          + " Set it to compact.";

  /** Small segments, as only closed ones are compacted and a new owner reads all that is left. */
  private static final Map<String, String> CONFIG =
      Map.of(
          "cleanup.policy",
          "compact",
          "segment.bytes",
          Integer.toString(16 << 20),
          "max.message.bytes",
          Integer.toString(16 << 20),
          "unclean.leader.election.enable",
          "false");

  private final Clients clients;
  private final Map<String, Integer> partitionCounts = new ConcurrentHashMap<>();

  public InternalTopics(Clients clients) {
    this.clients = clients;
  }

  /** The topic for a purpose, such as {@code __sluice_groups} for "groups". */
  public String name(String purpose) {
    return "__" + clients.options().namespace() + "_" + purpose;
  }

  /**
   * Creates a topic unless it exists, waits until each partition has a leader, and refuses one
   * whose policy would lose rows. Call it before any client names the topic. After one success it
   * answers from memory.
   *
   * @param config settings beside or in place of the usual ones
   * @return the number of partitions, which for a topic that existed may be another
   */
  public int ensure(String name, int partitions, Map<String, String> config) {
    Integer known = partitionCounts.get(name);
    if (known != null) {
      return known;
    }
    long deadline = System.nanoTime() + Clients.PATIENCE.toNanos();
    boolean created = false;
    while (true) {
      try {
        int count = awaitLeaders(name);
        String fault = Failures.await(policyFault(name)).orElse(null);
        if (fault != null) {
          throw ErrorCode.ENGINE_UNAVAILABLE.because(fault);
        }
        partitionCounts.put(name, count);
        return count;
      } catch (SluiceException e) {
        if (e.code() != ErrorCode.TOPIC_NOT_FOUND) {
          throw e;
        }
      }
      if (!created) {
        create(name, partitions, config);
        created = true;
      } else if (System.nanoTime() - deadline > 0) {
        throw ErrorCode.ENGINE_UNAVAILABLE.because(
            "Kafka is still creating the topic " + name + ". Try again shortly.");
      }
      LockSupport.parkNanos(PAUSE.toNanos());
    }
  }

  /** What is wrong with a topic's {@code cleanup.policy}, if anything. This never blocks. */
  CompletableFuture<Optional<String>> policyFault(String name) {
    var topic = new ConfigResource(ConfigResource.Type.TOPIC, name);
    return clients
        .setting(topic, "cleanup.policy")
        .thenApply(policy -> policy.filter(value -> !value.equals("compact")))
        .thenApply(wrong -> wrong.map(value -> WRONG_POLICY.formatted(name, value)));
  }

  private int awaitLeaders(String name) {
    Admin admin = clients.admin();
    TopicDescription topic =
        requireNonNull(
            Failures.await(admin.describeTopics(List.of(name)).allTopicNames()).get(name));
    var ends = new HashMap<TopicPartition, OffsetSpec>();
    topic
        .partitions()
        .forEach(each -> ends.put(new TopicPartition(name, each.partition()), OffsetSpec.latest()));
    Failures.await(admin.listOffsets(ends).all());
    return ends.size();
  }

  private void create(String name, int partitions, Map<String, String> config) {
    Admin admin = clients.admin();
    int factor = Replication.defaultFactor(Failures.await(Replication.brokerCount(admin)));
    var settings = new HashMap<>(CONFIG);
    settings.put("min.insync.replicas", Integer.toString(Replication.defaultMinInSync(factor)));
    settings.putAll(config);
    var topic = new NewTopic(name, partitions, (short) factor).configs(settings);
    try {
      Failures.await(admin.createTopics(List.of(topic)).all());
    } catch (SluiceException e) {
      if (e.code() != ErrorCode.TOPIC_EXISTS) { // Else another replica was first.
        throw e;
      }
    }
  }
}
