package dev.sluice.coordinator;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.sluice.engine.Groups;
import dev.sluice.engine.Page;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.TopicPartition;
import dev.sluice.group.Group;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An operator's requests about groups, each as a step of one. */
final class GroupSteps implements Groups {
  private final Registry registry;

  GroupSteps(Registry registry) {
    this.registry = registry;
  }

  @Override
  public CompletableFuture<Page<Summary>> list(
      @Nullable String after, int limit, Predicate<String> shown) {
    Iterator<Summary> summaries =
        registry.groupsAfter(after).stream()
            .filter(cell -> shown.test(cell.name()))
            .map(GroupSteps::summary)
            .flatMap(Optional::stream)
            .iterator();
    return completedFuture(Page.of(summaries, limit, Summary::name));
  }

  @Override
  public CompletableFuture<Description> describe(String name) {
    return registry.withExistingGroup(name, Group::description).onceSettled();
  }

  @Override
  public CompletableFuture<List<PartitionOffset>> reset(String name, Reset reset, boolean dryRun) {
    registry.deadline.requireProgress();
    registry.writes.catchUp();
    CompletableFuture<List<PartitionOffset>> wanted =
        reset instanceof Reset.ToOffsets to
            ? completedFuture(to.offsets())
            : registry.readers.query(() -> lookUp((Reset.ToPlace) reset));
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
  private static Optional<Summary> summary(GroupCell cell) {
    GroupCell.Outcome<Optional<Summary>> outcome =
        cell.run(
            (group, now) -> group.exists() ? Optional.of(group.summary(now)) : Optional.empty());
    return outcome == null ? Optional.empty() : outcome.value();
  }

  private List<PartitionOffset> lookUp(Reset.ToPlace reset) {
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
