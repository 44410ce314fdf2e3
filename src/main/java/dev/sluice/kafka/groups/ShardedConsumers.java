package dev.sluice.kafka.groups;

import static dev.sluice.kafka.client.KafkaTypeConversions.toKafka;

import dev.sluice.coordinator.Coordinator;
import dev.sluice.coordinator.group.ConsumerGroup;
import dev.sluice.engine.ConsumerAuthorizer;
import dev.sluice.engine.ConsumerOptions;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.FetchOptions;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.Subscription;
import dev.sluice.engine.TopicPartition;
import dev.sluice.engine.concurrent.WorkerPool;
import dev.sluice.kafka.groups.KafkaReadableTopic.TrackedPartition;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.kafka.common.IsolationLevel;
import org.jspecify.annotations.Nullable;

/**
 * Routes each request to its consumer's shard, after refreshing the topics and bounds that it
 * depends on. The refresh blocks a worker thread. The wait for the shard's write does not.
 */
final class ShardedConsumers implements Consumers {
  private final GroupShardManager shards;
  private final KafkaTopicCache topics;
  private final WorkerPool workers;
  private final ConsumerAuthorizer authorizer;

  ShardedConsumers(GroupShardManager shards, ConsumerAuthorizer authorizer) {
    this.shards = shards;
    this.topics = shards.topics;
    this.workers = shards.cluster.workers().groups();
    this.authorizer = authorizer;
  }

  @Override
  public Consumers authorizedBy(ConsumerAuthorizer other) {
    return new ShardedConsumers(shards, other);
  }

  @Override
  public void onDelivery(Consumer<Delivery> listener) {
    shards.counters.onDelivery(listener);
  }

  @Override
  public CompletableFuture<ConsumerInfo> create(ConsumerOptions options, Subscription wanted) {
    return workers.startChange(() -> join(options, wanted));
  }

  private CompletableFuture<ConsumerInfo> join(ConsumerOptions options, Subscription wanted) {
    String group = ConsumerGroup.nameFor(options, wanted);
    Subscription subscription =
        authorizer.authorizeSubscription(group, wanted); // Before the group is inherited.
    GroupShard shard = shards.ofGroup(options.group());
    topics.refresh(subscription);
    if (group != null) {
      prepareToJoin(shard.coordinator, group);
    }
    return shard.coordinator.consumers().authorizedBy(authorizer).create(options, subscription);
  }

  @Override
  public CompletableFuture<ConsumerInfo> describe(String id) {
    return query(id, consumers -> consumers.describe(id));
  }

  @Override
  public CompletableFuture<ConsumerInfo> findByName(String group, String name) {
    return workers.startQuery(
        () -> serve(shards.ofGroup(group), consumers -> consumers.findByName(group, name)));
  }

  @Override
  public CompletableFuture<ConsumerInfo> subscribe(String id, Subscription subscription) {
    if (subscription.isShared()) {
      return workers.startChange(() -> resubscribe(id, subscription));
    }
    return change(
        id,
        consumers -> {
          topics.refresh(subscription);
          return consumers.subscribe(id, subscription);
        });
  }

  private CompletableFuture<ConsumerInfo> resubscribe(String id, Subscription subscription) {
    ConsumerInfo before = SluiceException.await(serve(id, consumers -> consumers.describe(id)));
    topics.refresh(
        authorizer.authorizeSubscription(
            ConsumerGroup.nameFor(before.options(), subscription), subscription));
    if (before.options().group() == null) {
      prepareToJoin(shards.shardOf(id).coordinator, ConsumerOptions.DEFAULT_GROUP);
    }
    return serve(id, consumers -> consumers.subscribe(id, subscription));
  }

  /**
   * Refreshes the ends, so that a poll sees every write before it, unless the cached backlog
   * already fills the response.
   */
  @Override
  public CompletableFuture<Delivery> poll(String id, @Nullable String cursor, FetchOptions fetch) {
    return query(
        id,
        consumers -> {
          ConsumerInfo consumer = SluiceException.await(consumers.describe(id));
          List<Position> held = consumer.assignment();
          String group = consumer.options().group();
          if (group != null && held.stream().anyMatch(each -> knownBacklog(each) < 0)) {
            dropCommitsBeyondTheEnd(shards.shardOf(id).coordinator, group);
          }
          if (held.stream().mapToLong(each -> Math.max(0, knownBacklog(each))).sum()
              < fetch.maxRecords()) {
            topics.tryRefreshBounds(held.stream().map(Position::partition));
          }
          return consumers.poll(id, cursor, fetch);
        });
  }

  @Override
  public CompletableFuture<Void> markSent(String id, String cursor) {
    return query(id, consumers -> consumers.markSent(id, cursor));
  }

  @Override
  public CompletableFuture<Void> redeliver(String id, String cursor) {
    return query(id, consumers -> consumers.redeliver(id, cursor));
  }

  @Override
  public CompletableFuture<Committed> commitCursor(String id, @Nullable String cursor) {
    return change(id, consumers -> consumers.commitCursor(id, cursor));
  }

  @Override
  public CompletableFuture<Committed> commitOffsets(String id, List<PartitionOffset> offsets) {
    return change(
        id,
        consumers -> {
          if (offsets.stream().anyMatch(each -> topics.partition(each.partition()).isEmpty())) {
            topics.refresh(); // A consumer may commit in a topic that it has never read.
          }
          topics.refreshBounds(
              offsets.stream()
                  .filter(each -> each.offset() < 0 || each.offset() > knownEnd(each.partition()))
                  .map(PartitionOffset::partition));
          return consumers.commitOffsets(id, offsets);
        });
  }

  @Override
  public CompletableFuture<ConsumerInfo> seek(String id, @Nullable String cursor, Seek seek) {
    return change(
        id,
        consumers -> {
          if (seek instanceof Seek.ToOffsets to) {
            topics.refreshBounds(to.offsets().stream().map(PartitionOffset::partition));
          } else if (seek instanceof Seek.ToSpec to) {
            topics.refreshBounds(
                to.partitions().isEmpty()
                    ? SluiceException.await(consumers.describe(id)).assignment().stream()
                        .map(Position::partition)
                    : to.partitions().stream());
          }
          return consumers.seek(id, cursor, seek);
        });
  }

  @Override
  public CompletableFuture<Heartbeat> heartbeat(String id) {
    return query(id, consumers -> consumers.heartbeat(id));
  }

  @Override
  public CompletableFuture<Void> leave(String id, @Nullable String cursor) {
    return change(id, consumers -> consumers.leave(id, cursor));
  }

  private <T> CompletableFuture<T> query(
      String id, Function<Consumers, CompletableFuture<T>> request) {
    return workers.startQuery(() -> serve(id, request));
  }

  private <T> CompletableFuture<T> change(
      String id, Function<Consumers, CompletableFuture<T>> request) {
    return workers.startChange(() -> serve(id, request));
  }

  private <T> T serve(String id, Function<Consumers, T> request) {
    return serve(shards.shardOf(id), request);
  }

  private <T> T serve(GroupShard shard, Function<Consumers, T> request) {
    return shard.serve(
        coordinator -> request.apply(coordinator.consumers().authorizedBy(authorizer)));
  }

  private void prepareToJoin(Coordinator coordinator, String group) {
    shards.nativeGroups.inherit(coordinator, group, ErrorCode.SUBSCRIPTION_CONFLICT);
    dropCommitsBeyondTheEnd(coordinator, group);
  }

  /**
   * Kafka lets its own consumers commit any offset. The end that is known here may be out of date,
   * and stops at an open transaction, so only the leader's high watermark proves one out of range.
   */
  private void dropCommitsBeyondTheEnd(Coordinator coordinator, String group) {
    List<PartitionOffset> suspects = coordinator.commitsBeyondKnownEnd(group);
    if (suspects.isEmpty()) {
      return;
    }
    Set<TopicPartition> fresh =
        topics.tryRefreshBounds(suspects.stream().map(PartitionOffset::partition));
    coordinator.dropOutOfRange(
        group,
        suspects.stream()
            .filter(each -> fresh.contains(each.partition()))
            .filter(each -> each.offset() > knownEnd(each.partition()))
            .filter(each -> each.offset() > highWatermark(each.partition()))
            .toList());
  }

  private long highWatermark(TopicPartition partition) {
    return shards.cluster.endOffset(toKafka(partition), IsolationLevel.READ_UNCOMMITTED);
  }

  /** Negative for a position beyond the known end. */
  private long knownBacklog(Position held) {
    Long position = held.position();
    return position == null ? 0 : knownEnd(held.partition()) - position;
  }

  private long knownEnd(TopicPartition partition) {
    return topics.partition(partition).map(TrackedPartition::end).orElse(0L);
  }
}
