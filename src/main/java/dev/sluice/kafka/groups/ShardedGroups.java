package dev.sluice.kafka.groups;

import dev.sluice.coordinator.Coordinator;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Groups;
import dev.sluice.engine.Interest;
import dev.sluice.engine.Page;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.TopicPartition;
import dev.sluice.engine.Workers;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Takes each request to its group's shard. Only the list needs no owner. */
final class ShardedGroups implements Groups {
  private final Shards shards;
  private final Directory directory;
  private final ClusterTopics topics;
  private final NativeGroups nativeGroups;
  private final Workers workers;

  ShardedGroups(Shards shards, Shard.Surroundings around) {
    this.shards = shards;
    directory = around.directory();
    topics = around.topics();
    nativeGroups = around.nativeGroups();
    workers = around.workers().groups();
  }

  @Override
  public CompletableFuture<Page<Summary>> list(
      @Nullable String after, int limit, Predicate<String> shown) {
    return workers.query(
        () -> {
          directory.catchUp();
          var groups =
              directory.groupsAfter(after).stream().filter(group -> shown.test(group.name()));
          return Page.of(groups.iterator(), limit, Summary::name);
        });
  }

  @Override
  public CompletableFuture<Description> describe(String group) {
    return workers.startQuery(
        () ->
            shards
                .ofGroup(group)
                .serve(
                    coordinator -> {
                      List<Progress> offsets = describeIn(coordinator, group).offsets();
                      Set<TopicPartition> fresh =
                          topics.tryRefreshBounds(
                              offsets.stream()
                                  .flatMap(each -> topics.find(each.partition()).stream()));
                      return coordinator
                          .groups()
                          .describe(group)
                          .thenApply(described -> withLagOnlyIn(fresh, described));
                    }));
  }

  @Override
  public CompletableFuture<List<PartitionOffset>> reset(String group, Reset reset, boolean dryRun) {
    return workers.startChange(() -> startReset(group, reset, dryRun));
  }

  private CompletableFuture<List<PartitionOffset>> startReset(
      String group, Reset reset, boolean dryRun) {
    Coordinator coordinator = shards.ofGroup(group).coordinator;
    topics.refresh(
        reset instanceof Reset.ToOffsets to
            ? new Interest.ByHand(to.offsets().stream().map(PartitionOffset::partition).toList())
            : new Interest.Named(List.of(((Reset.ToPlace) reset).topic())));
    if (!dryRun) {
      nativeGroups.inherit(coordinator, group, ErrorCode.GROUP_ACTIVE);
    }
    return coordinator.groups().reset(group, reset, dryRun);
  }

  /** Kafka's copy goes first, so that a request that fails in between can be repeated. */
  @Override
  public CompletableFuture<Void> delete(String group) {
    return workers.startChange(
        () ->
            shards
                .ofGroup(group)
                .serve(
                    coordinator -> {
                      if (describeIn(coordinator, group).members().isEmpty()) {
                        nativeGroups.delete(group);
                      }
                      return coordinator
                          .groups()
                          .delete(group)
                          .thenCompose(none -> nativeGroups.deleteAgain(group));
                    }));
  }

  /** A partition whose leader has not just named its end may have grown by any amount. */
  private static Description withLagOnlyIn(Set<TopicPartition> fresh, Description group) {
    if (group.offsets().stream().allMatch(each -> fresh.contains(each.partition()))) {
      return group;
    }
    List<Progress> offsets =
        group.offsets().stream()
            .map(
                p ->
                    fresh.contains(p.partition())
                        ? p
                        : new Progress(
                            p.partition(), p.committed(), p.metadata(), null, null, p.owner()))
            .toList();
    return new Description(
        group.name(),
        group.state(),
        group.generation(),
        null,
        group.members(),
        offsets,
        group.hasHiddenOffsets());
  }

  private static Description describeIn(Coordinator coordinator, String group) {
    return SluiceException.await(coordinator.groups().describe(group));
  }
}
