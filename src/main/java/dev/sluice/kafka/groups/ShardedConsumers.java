package dev.sluice.kafka.groups;

import dev.sluice.engine.ConsumerGuard;
import dev.sluice.engine.ConsumerOptions;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Fetch;
import dev.sluice.engine.Interest;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.TopicPartition;
import dev.sluice.group.Group;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Takes each request to its consumer's shard, with the bounds that it depends on made fresh. */
final class ShardedConsumers implements Consumers {
  private final Shards shards;
  private final ClusterTopics topics;
  private final NativeGroups nativeGroups;
  private final ConsumerGuard guard;

  ShardedConsumers(Shards shards, ClusterTopics topics, NativeGroups nativeGroups) {
    this(shards, topics, nativeGroups, ConsumerGuard.NONE);
  }

  private ShardedConsumers(
      Shards shards, ClusterTopics topics, NativeGroups nativeGroups, ConsumerGuard guard) {
    this.shards = shards;
    this.topics = topics;
    this.nativeGroups = nativeGroups;
    this.guard = guard;
  }

  @Override
  public Consumers guardedBy(ConsumerGuard other) {
    return new ShardedConsumers(shards, topics, nativeGroups, other);
  }

  @Override
  public View create(ConsumerOptions options, Interest wanted) {
    String group = Group.nameFor(options, wanted);
    Interest interest = guard.admit(group, wanted); // Before the group is inherited.
    Shard shard = shards.ofGroup(options.group());
    topics.refresh(interest);
    if (group != null) {
      nativeGroups.inherit(shard.coordinator, group, ErrorCode.SUBSCRIPTION_CONFLICT);
    }
    return shard.coordinator.consumers().guardedBy(guard).create(options, interest);
  }

  @Override
  public View describe(String id) {
    return serve(id, consumers -> consumers.describe(id));
  }

  @Override
  public View findInstance(String group, String name) {
    return shards
        .ofGroup(group)
        .serve(coordinator -> coordinator.consumers().guardedBy(guard).findInstance(group, name));
  }

  @Override
  public View subscribe(String id, Interest interest) {
    View before = describe(id);
    topics.refresh(guard.admit(Group.nameFor(before.options(), interest), interest));
    if (before.options().group() == null && !(interest instanceof Interest.Nothing)) {
      nativeGroups.inherit(
          shards.ofConsumer(id).coordinator,
          ConsumerOptions.DEFAULT_GROUP,
          ErrorCode.SUBSCRIPTION_CONFLICT);
    }
    return serve(id, consumers -> consumers.subscribe(id, interest));
  }

  @Override
  public View assign(String id, List<TopicPartition> partitions) {
    return serve(
        id,
        consumers -> {
          topics.refresh(new Interest.ByHand(partitions));
          return consumers.assign(id, partitions);
        });
  }

  /** Unless a full answer is known to be waiting, it looks for all that was produced before it. */
  @Override
  public CompletableFuture<Delivery> poll(
      String id, @Nullable String cursor, Fetch fetch, Executor resume) {
    return serve(
        id,
        consumers -> {
          List<Position> held = consumers.describe(id).assignment();
          if (held.stream().mapToLong(this::knownBacklog).sum() < fetch.maxRecords()) {
            topics.tryRefreshBounds(
                held.stream().flatMap(p -> topics.find(p.partition()).stream()));
          }
          return consumers.poll(id, cursor, fetch, resume);
        });
  }

  @Override
  public void markSent(String id, String cursor) {
    serve(
        id,
        consumers -> {
          consumers.markSent(id, cursor);
          return true;
        });
  }

  @Override
  public void takeBack(String id, String cursor) {
    serve(
        id,
        consumers -> {
          consumers.takeBack(id, cursor);
          return true;
        });
  }

  @Override
  public Committed commitCursor(String id, @Nullable String cursor) {
    return serve(id, consumers -> consumers.commitCursor(id, cursor));
  }

  @Override
  public Committed commitOffsets(String id, List<PartitionOffset> offsets) {
    return serve(
        id,
        consumers -> {
          if (offsets.stream().anyMatch(each -> topics.find(each.partition()).isEmpty())) {
            topics.refresh(); // An instance may commit in a topic that it has never read.
          }
          topics.refreshBounds(
              offsets.stream()
                  .filter(each -> each.offset() < 0 || each.offset() > knownEnd(each.partition()))
                  .map(PartitionOffset::partition));
          return consumers.commitOffsets(id, offsets);
        });
  }

  @Override
  public View seek(String id, @Nullable String cursor, Seek seek) {
    return serve(
        id,
        consumers -> {
          if (seek instanceof Seek.ToOffsets to) {
            topics.refreshBounds(to.offsets().stream().map(PartitionOffset::partition));
          } else if (seek instanceof Seek.ToPlace to) {
            topics.refreshBounds(
                to.partitions().isEmpty()
                    ? consumers.describe(id).assignment().stream().map(Position::partition)
                    : to.partitions().stream());
          }
          return consumers.seek(id, cursor, seek);
        });
  }

  @Override
  public Heartbeat heartbeat(String id) {
    return serve(id, consumers -> consumers.heartbeat(id));
  }

  @Override
  public void leave(String id, @Nullable String cursor) {
    serve(
        id,
        consumers -> {
          consumers.leave(id, cursor);
          return true;
        });
  }

  private <T> T serve(String id, Function<Consumers, T> request) {
    return shards
        .ofConsumer(id)
        .serve(coordinator -> request.apply(coordinator.consumers().guardedBy(guard)));
  }

  private long knownBacklog(Position held) {
    Long position = held.position();
    return position == null ? 0 : Math.max(0, knownEnd(held.partition()) - position);
  }

  private long knownEnd(TopicPartition partition) {
    return topics.find(partition).map(KnownPartition::end).orElse(0L);
  }
}
