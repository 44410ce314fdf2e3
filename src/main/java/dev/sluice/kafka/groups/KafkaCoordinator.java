package dev.sluice.kafka.groups;

import static dev.sluice.kafka.client.BackgroundTasks.attempt;
import static dev.sluice.kafka.client.BackgroundTasks.repeat;

import dev.sluice.engine.ConsumerAuthorizer;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.EngineStats;
import dev.sluice.engine.Groups;
import dev.sluice.engine.SluiceException;
import dev.sluice.kafka.client.BackgroundTasks;
import dev.sluice.kafka.client.KafkaCluster;
import dev.sluice.kafka.read.KafkaReads;
import dev.sluice.kafka.topics.KafkaTopics;
import dev.sluice.kafka.topics.KafkaTopics.ListedTopic;
import dev.sluice.kafka.topics.KafkaTopics.OwnChangeListener;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** The Kafka engine's consumers and groups. It creates no topic until it is used. */
public final class KafkaCoordinator implements TransactionalCommits, AutoCloseable {
  /** How soon groups hear of a topic that was changed through another replica or client. */
  private static final Duration LISTING_PAUSE = Duration.ofSeconds(1);

  /** On a large cluster the pause grows, so that listing takes a fifth of the time at most. */
  private static final int LISTING_DIVISOR = 5;

  private static final Duration SHORT_PAUSE = Duration.ofMillis(500);
  private static final Duration LAST_COPY = Duration.ofSeconds(2);

  /**
   * A thread for each task that may wait for Kafka: four periodic ones, the listing of topics, and
   * the last copy of the offsets.
   */
  private final ScheduledExecutorService background =
      BackgroundTasks.scheduler("groups-background", 6);

  private final ShardManager shards;
  private final Consumers consumers;
  private final Groups groups;
  private final GroupLagCollector lags;
  private volatile long listingDueAt = System.nanoTime();

  public KafkaCoordinator(KafkaCluster cluster, KafkaTopics clusterTopics, KafkaReads reads) {
    var topics = new KafkaTopicCache(clusterTopics, reads, cluster.options().memory(), background);
    shards = new ShardManager(cluster, topics);
    consumers = new ShardedConsumers(shards, ConsumerAuthorizer.NONE);
    groups = new ShardedGroups(shards);
    lags = new GroupLagCollector(shards, clusterTopics.offsets());
    clusterTopics.onChange(new OwnTopicChanges());
    repeat(background, LISTING_PAUSE, this::refreshTopicsIfDue);
    repeat(background, SHORT_PAUSE, shards.nativeGroups::copy);
    repeat(background, SHORT_PAUSE, new NativeOffsetRenewal(shards)::renewIfDue);
    repeat(background, SHORT_PAUSE, this::dropShardsInAnOutage);
  }

  public Consumers consumers() {
    return consumers;
  }

  public Groups groups() {
    return groups;
  }

  public EngineStats.ConsumerStats consumerStats() {
    return shards.counters.consumerStats();
  }

  /** The first groups of all replicas. */
  public EngineStats.GroupStates groupStates(int limit) {
    return lags.collect(limit);
  }

  @Override
  public OwnedShard shardOf(String consumer) {
    return shards.ofConsumer(consumer);
  }

  /** Finishes the queued writes and leaves this replica's shards to the others. */
  @Override
  public void close() {
    shards.handOver();
    CompletableFuture.runAsync(() -> attempt(shards.nativeGroups::copy), background)
        .completeOnTimeout(null, LAST_COPY.toMillis(), TimeUnit.MILLISECONDS)
        .join();
    shards.directory.close();
    background.shutdown();
    shards.timers.shutdownNow();
  }

  private void refreshTopicsIfDue() {
    long start = System.nanoTime();
    if (start - listingDueAt >= 0) {
      refreshTopics();
      listingDueAt = start + LISTING_DIVISOR * (System.nanoTime() - start);
    }
  }

  private void refreshTopics() {
    if (shards.owned().findAny().isPresent()) {
      shards.topics.refresh();
    }
  }

  /**
   * So waiting requests fail at once, and no member is evicted because the outage blocked its
   * heartbeats.
   */
  private void dropShardsInAnOutage() {
    try {
      shards.cluster.health().requireReachable();
    } catch (SluiceException outage) {
      shards.owned().forEach(shard -> shard.end(outage));
    }
  }

  private final class OwnTopicChanges implements OwnChangeListener {
    @Override
    public long bytesToFollow(String name, int addedPartitions) {
      long inGroups =
          shards.owned().mapToLong(s -> s.coordinator.bytesToFollow(name, addedPartitions)).sum();
      return KafkaTopicCache.heapBytesOf(name, addedPartitions) + inGroups;
    }

    @Override
    public void created(ListedTopic topic) {
      if (shards.owned().findAny().isPresent()) {
        shards.topics.add(topic);
      }
    }

    @Override
    public void changed() {
      attempt(KafkaCoordinator.this::refreshTopics);
    }
  }
}
