package dev.sluice.coordinator;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.sluice.coordinator.group.ConsumerGroup;
import dev.sluice.engine.Groups;
import dev.sluice.engine.Page;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.TopicPartition;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An operator's requests about groups, each as a step of one. */
final class GroupService implements Groups {
  private final GroupRegistry registry;

  GroupService(GroupRegistry registry) {
    this.registry = registry;
  }

  @Override
  public CompletableFuture<Page<GroupListing>> list(
      @Nullable String after, int limit, Predicate<String> shown) {
    Iterator<GroupListing> summaries =
        registry.groupsAfter(after).stream()
            .filter(cell -> shown.test(cell.name()))
            .map(GroupService::summary)
            .flatMap(Optional::stream)
            .iterator();
    return completedFuture(Page.of(summaries, limit, GroupListing::name));
  }

  @Override
  public CompletableFuture<GroupDescription> describe(String name) {
    return registry.withExistingGroup(name, ConsumerGroup::description).onceSettled();
  }

  @Override
  public CompletableFuture<List<PartitionOffset>> reset(
      String name, ResetTarget reset, boolean dryRun) {
    registry.deadline.requireProgress();
    registry.writes.catchUp();
    CompletableFuture<List<PartitionOffset>> wanted =
        reset instanceof ResetTarget.ExactOffsets to
            ? completedFuture(to.offsets())
            : registry.readers.query(() -> lookUp((ResetTarget.WholeTopic) reset));
    return wanted.thenCompose(
        offsets ->
            registry
                .<List<PartitionOffset>>withGroup(
                    name,
                    cell ->
                        (group, now) -> {
                          group.reset(offsets, dryRun, now);
                          return offsets;
                        })
                .onceDurable());
  }

  @Override
  public CompletableFuture<Void> delete(String name) {
    registry.deadline.requireProgress();
    return registry
        .withExistingGroup(
            name,
            (group, now) -> {
              group.delete(now);
              return true;
            })
        .onceDurable()
        .thenAccept(deleted -> {});
  }

  /** Empty for a group that is just being made or dropped. */
  private static Optional<GroupListing> summary(GroupRunner cell) {
    MachineRunner.StepResult<Optional<GroupListing>> outcome =
        cell.run(
            (group, now) -> group.exists() ? Optional.of(group.summary(now)) : Optional.empty());
    return outcome == null ? Optional.empty() : outcome.value();
  }

  private List<PartitionOffset> lookUp(ResetTarget.WholeTopic reset) {
    ReadableTopic topic = registry.topics.find(reset.topic());
    if (topic == null) {
      throw Refusals.topicNotFound(reset.topic()).at("topic");
    }
    return IntStream.range(0, topic.partitionCount())
        .mapToObj(
            partition ->
                new PartitionOffset(
                    new TopicPartition(topic.name(), partition),
                    topic.offsetOf(partition, reset.place())))
        .toList();
  }
}
