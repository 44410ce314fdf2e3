package dev.sluice.kafka.topics;

import static dev.sluice.kafka.client.KafkaFailures.toCompletable;
import static java.util.Objects.requireNonNull;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Producers.Acks;
import dev.sluice.engine.Producers.Write;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.Topic;
import dev.sluice.engine.TopicPartition;
import dev.sluice.kafka.client.BackgroundTasks;
import dev.sluice.kafka.client.KafkaCluster;
import dev.sluice.kafka.client.KafkaFailures;
import dev.sluice.kafka.client.RequestCoalescer;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.config.ConfigResource;
import org.jspecify.annotations.Nullable;

/**
 * Caches the settings, leaders and in-sync replicas of the topics in use. It shows this replica's
 * own changes at once and others' within a second, unless the cluster is slow to respond. {@link
 * #get} reports a topic as missing only after asking the cluster. Only a topic that existed gets an
 * entry, which is dropped a minute after its last use.
 */
public final class TopicMetadataCache {
  private static final long REFRESH_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
  private static final long STALE_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final long IDLE_NANOS = TimeUnit.MINUTES.toNanos(1);

  /** A hanging broker must not hold up requests for partitions that it does not lead. */
  private static final long REFRESH_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  private final KafkaCluster cluster;
  private final RequestCoalescer<String, Optional<KafkaTopicMetadata>> requests =
      new RequestCoalescer<>(this::describe);
  private final Map<String, CachedMetadata> entries = new ConcurrentHashMap<>();

  TopicMetadataCache(KafkaCluster cluster) {
    this.cluster = cluster;
    BackgroundTasks.repeat(cluster.timer(), Duration.ofNanos(IDLE_NANOS), this::dropIdle);
  }

  /** A topic, from the cache if it is there. It waits briefly for the refresh of a stale entry. */
  public KafkaTopicMetadata get(String name) {
    cluster.health().requireReachable();
    CachedMetadata entry = entries.get(name);
    KafkaTopicMetadata known = entry == null ? null : entry.recent();
    return known == null ? load(name) : known;
  }

  /** A topic if {@link #get} would have it from the cache, without waiting. */
  Optional<KafkaTopicMetadata> getIfRecent(String name) {
    cluster.health().requireReachable();
    CachedMetadata entry = entries.get(name);
    return entry == null || entry.isStale(System.nanoTime()) ? Optional.empty() : peek(name);
  }

  /**
   * The topic of a partition that exists. Neither is reported as missing without asking the
   * cluster.
   */
  public KafkaTopicMetadata get(TopicPartition partition) {
    KafkaTopicMetadata known = get(partition.topic());
    if (partition.partition() >= known.topic().partitionCount()) {
      known = load(partition.topic());
      known.partition(partition.partition());
    }
    return known;
  }

  /** Refuses a partition that does not exist or has no leader. */
  public void requireLeader(TopicPartition partition) {
    get(partition).requireLeader(partition.partition());
  }

  /** A topic as the cluster has it now. */
  public KafkaTopicMetadata load(String name) {
    return find(name).orElseThrow(() -> Refusals.topicNotFound(name));
  }

  /** The cached topic, however old. This never blocks, and starts a refresh if one is due. */
  Optional<KafkaTopicMetadata> peek(String name) {
    CachedMetadata entry = entries.get(name);
    if (entry == null) {
      return Optional.empty();
    }
    entry.refreshIfDue(System.nanoTime());
    return Optional.ofNullable(entry.last.known());
  }

  /** Whether a topic has been seen to be deleted. This never blocks. */
  public boolean isDeleted(String name, UUID id) {
    if (!entries.containsKey(name)) {
      var unused = requests.submit(name);
      return false;
    }
    return peek(name).filter(known -> known.topic().id().equals(id)).isEmpty();
  }

  /** Refuses a write that Kafka would refuse or delete at once, before any of it is sent. */
  public void requireWritable(Write write, Acks acks) {
    get(write.topic().name()).requireWritable(write.records(), acks);
  }

  /**
   * Refuses writes in flight that cannot succeed, which Kafka's producer would retry until its
   * timeout. This never blocks.
   */
  public void requireDeliverable(List<Write> writes, Acks acks) {
    cluster.health().requireReachable();
    for (Write write : writes) {
      Topic topic = write.topic();
      if (isDeleted(topic.name(), topic.id())) {
        throw ErrorCode.TOPIC_NOT_FOUND.because(
            "Topic '" + topic.name() + "' was deleted while the records were on their way.");
      }
      peek(topic.name()).ifPresent(known -> known.requireInSync(write.records(), acks));
    }
  }

  /** Whether a partition has been seen to have no leader. This never blocks. */
  boolean isLeaderless(TopicPartition partition) {
    List<TopicPartitionInfo> all =
        peek(partition.topic()).map(KafkaTopicMetadata::partitions).orElse(List.of());
    int number = partition.partition();
    return number < all.size() && KafkaTopicMetadata.leaderOf(all.get(number)) == null;
  }

  Optional<KafkaTopicMetadata> find(String name) {
    cluster.health().requireReachable();
    return cluster.await(requests.submit(name));
  }

  /** Asks the cluster about topics, and caches the results. */
  Map<String, CompletableFuture<Optional<KafkaTopicMetadata>>> loadAsync(Collection<String> names) {
    return requests.submit(names);
  }

  private Optional<KafkaTopicMetadata> remember(String name, MetadataSnapshot seen) {
    CachedMetadata entry =
        seen.known() == null
            ? entries.get(name)
            : entries.computeIfAbsent(name, absent -> new CachedMetadata(name, seen));
    if (entry != null) {
      entry.note(seen);
    }
    return Optional.ofNullable(seen.known());
  }

  private Function<String, CompletableFuture<Optional<KafkaTopicMetadata>>> describe(
      Set<String> names) {
    long now = System.nanoTime();
    Admin admin = cluster.clients().admin("topics");
    var descriptions = admin.describeTopics(names).topicNameValues();
    var configs =
        admin.describeConfigs(names.stream().map(TopicMetadataCache::resource).toList()).values();
    return name ->
        toCompletable(requireNonNull(descriptions.get(name)))
            .thenCombine(
                toCompletable(requireNonNull(configs.get(resource(name)))), KafkaTopicMetadata::of)
            .handle(
                (known, failure) -> {
                  if (failure != null
                      && KafkaFailures.of(failure).code() != ErrorCode.TOPIC_NOT_FOUND) {
                    throw KafkaFailures.of(failure);
                  }
                  return remember(name, new MetadataSnapshot(known, now));
                });
  }

  static ConfigResource resource(String topic) {
    return new ConfigResource(ConfigResource.Type.TOPIC, topic);
  }

  private void dropIdle() {
    long now = System.nanoTime();
    entries.values().removeIf(entry -> now - entry.refreshedNanos > IDLE_NANOS);
  }

  /** A response, in which a missing topic is null, and when its request was sent. */
  private record MetadataSnapshot(@Nullable KafkaTopicMetadata known, long askedNanos) {}

  /**
   * The latest response about one name. It is kept after a deletion, so that a slow, older response
   * cannot bring the topic back.
   */
  private final class CachedMetadata {
    private final String name;
    private volatile MetadataSnapshot last;
    private volatile long refreshedNanos;
    private volatile Future<?> refresh = CompletableFuture.completedFuture(true);

    CachedMetadata(String name, MetadataSnapshot first) {
      this.name = name;
      this.last = first;
      this.refreshedNanos = first.askedNanos();
    }

    @Nullable KafkaTopicMetadata recent() {
      long now = System.nanoTime();
      refreshIfDue(now);
      if (isStale(now)) {
        KafkaFailures.isDoneWithin(
            refresh, Duration.ofNanos(refreshedNanos + REFRESH_WAIT_NANOS - now));
      }
      return last.known();
    }

    boolean isStale(long now) {
      return now - last.askedNanos() > STALE_NANOS;
    }

    void refreshIfDue(long now) {
      if (now - refreshedNanos > REFRESH_NANOS) {
        var done = new CompletableFuture<Boolean>();
        synchronized (this) {
          if (now - refreshedNanos <= REFRESH_NANOS || !refresh.isDone()) {
            return;
          }
          refresh = done;
          refreshedNanos = now;
        }
        var unused = requests.submit(name).handle((seen, e) -> done.complete(true));
      }
    }

    synchronized void note(MetadataSnapshot seen) {
      if (seen.askedNanos() - last.askedNanos() > 0) {
        last = seen;
      }
    }
  }
}
