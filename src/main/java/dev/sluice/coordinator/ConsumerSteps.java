package dev.sluice.coordinator;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.sluice.coordinator.GroupCell.Outcome;
import dev.sluice.engine.ConsumerGuard;
import dev.sluice.engine.ConsumerOptions;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.Fetch;
import dev.sluice.engine.Interest;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.Place;
import dev.sluice.engine.TopicPartition;
import dev.sluice.group.Group;
import dev.sluice.group.PartitionId;
import dev.sluice.group.Poll;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The requests of consumers, each as a step of its group. */
final class ConsumerSteps implements Consumers {
  private final Registry registry;
  private final ConsumerGuard guard;

  ConsumerSteps(Registry registry, ConsumerGuard guard) {
    this.registry = registry;
    this.guard = guard;
  }

  @Override
  public Consumers guardedBy(ConsumerGuard other) {
    return new ConsumerSteps(registry, other);
  }

  @Override
  public CompletableFuture<View> create(ConsumerOptions options, Interest wanted) {
    String name = Group.nameFor(options, wanted);
    Interest interest = guard.admit(name, wanted);
    registry.deadline.requireProgress();
    registry.writes.catchUp();
    String id = registry.newConsumerId();
    Outcome<View> joined =
        registry.<View>withGroup(
            name,
            cell ->
                (group, now) -> {
                  if (options.instance() == null) { // An instance replaces nobody.
                    group.checkReplacing(options.name(), guard);
                  }
                  return registry.admit(
                      new Session(id, cell),
                      group.hasMemberNamed(options.name()),
                      () -> {
                        View view = group.join(id, options, interest, now);
                        group.holdClocks(id);
                        return view;
                      });
                });
    return registry
        .offTheWriter(joined.onceDurable())
        .whenComplete((view, failure) -> finishJoining(id, failure == null));
  }

  @Override
  public CompletableFuture<View> describe(String id) {
    return step(id, (group, now) -> group.describe(id, now)).onceSettled();
  }

  @Override
  public CompletableFuture<View> findInstance(String groupName, String name) {
    return describe(
        registry.withExistingGroup(groupName, (group, now) -> group.instanceNamed(name)).value());
  }

  @Override
  public CompletableFuture<View> subscribe(String id, Interest interest) {
    Outcome<Supplier<CompletableFuture<View>>> outcome =
        change(
            id,
            (group, now) -> {
              if (group.name() == null && !(interest instanceof Interest.Nothing)) {
                Interest admitted = guard.admit(ConsumerOptions.DEFAULT_GROUP, interest);
                return moveToDefaultGroup(group, id, admitted)::onceDurable;
              }
              View view = group.change(id, guard.admit(group.name(), interest), now);
              return () -> completedFuture(view);
            });
    CompletableFuture<View> subscribed = outcome.value().get();
    return outcome.onceDurable().thenCompose(written -> subscribed);
  }

  @Override
  public CompletableFuture<View> assign(String id, List<TopicPartition> partitions) {
    Interest interest =
        partitions.isEmpty() ? new Interest.Nothing() : new Interest.ByHand(partitions);
    return change(id, (group, now) -> group.change(id, guard.admit(group.name(), interest), now))
        .onceDurable();
  }

  @Override
  public CompletableFuture<Delivery> poll(String id, @Nullable String cursor, Fetch fetch) {
    Session session = registry.session(id);
    var superseded = new AtomicReference<@Nullable PendingPoll>();
    Outcome<PendingPoll> begun =
        step(
            id,
            (group, now) -> {
              Poll poll = group.beginPoll(id, cursor, now);
              poll.setTentative(fetch.tentative());
              var pending = new PendingPoll(registry, session, guard, poll, fetch);
              superseded.set(session.attach(pending));
              return pending;
            });
    Optional.ofNullable(superseded.get()).ifPresent(PendingPoll::wake);
    return begun.value().startAfter(begun.onceSettled());
  }

  @Override
  public CompletableFuture<Void> markSent(String id, String cursor) {
    step(
        id,
        (group, now) -> {
          group.markSent(id, cursor, now);
          return true;
        });
    return completedFuture(null);
  }

  @Override
  public CompletableFuture<Void> takeBack(String id, String cursor) {
    step(
        id,
        (group, now) -> {
          group.takeBack(id, cursor, now);
          return true;
        });
    return completedFuture(null);
  }

  @Override
  public CompletableFuture<Committed> commitCursor(String id, @Nullable String cursor) {
    return change(id, (group, now) -> group.commitCursor(id, cursor, now)).onceDurable();
  }

  @Override
  public CompletableFuture<Committed> commitOffsets(String id, List<PartitionOffset> offsets) {
    // An instance may commit in topics that it does not read, so its interest does not cover these.
    List<String> topics = offsets.stream().map(each -> each.partition().topic()).toList();
    Interest touched = topics.isEmpty() ? new Interest.Nothing() : new Interest.Named(topics);
    return change(
            id,
            (group, now) -> {
              guard.admit(group.name(), touched);
              return group.commitOffsets(id, offsets, now);
            })
        .onceDurable();
  }

  @Override
  public CompletableFuture<View> seek(String id, @Nullable String cursor, Seek seek) {
    if (seek instanceof Seek.ToOffsets to) {
      return move(id, cursor, (group, now) -> group.seekToOffsets(id, to.offsets(), now));
    }
    if (seek instanceof Seek.ToCommitted to) {
      return move(id, cursor, (group, now) -> group.seekToCommitted(id, to.partitions(), now));
    }
    var to = (Seek.ToPlace) seek;
    return lookUp(id, to)
        .thenCompose(
            found ->
                move(
                    id,
                    cursor,
                    (group, now) -> group.seekToFound(id, to.partitions(), found, now)));
  }

  private CompletableFuture<View> move(
      String id, @Nullable String cursor, GroupCell.Step<View> step) {
    return change(
            id,
            (group, now) -> {
              group.dropUnreceived(id, cursor, now);
              return step.take(group, now);
            })
        .onceDurable();
  }

  @Override
  public CompletableFuture<Heartbeat> heartbeat(String id) {
    return step(id, (group, now) -> group.heartbeat(id, now)).onceSettled();
  }

  @Override
  public CompletableFuture<Void> leave(String id, @Nullable String cursor) {
    registry.deadline.requireProgress();
    return end(id, cursor).onceDurable().thenAccept(left -> {});
  }

  /** Nobody learns the id of a consumer whose creation failed, so it must not sit on partitions. */
  private void finishJoining(String id, boolean stored) {
    Session session = registry.find(id);
    if (session != null && stored) {
      session.cell.tell((group, now) -> group.startClocks(id, now));
    } else if (session != null) {
      end(id, null);
    }
  }

  /** A step that stores something for the client. If that is refused, it is still a heartbeat. */
  private <T> Outcome<T> change(String id, GroupCell.Step<T> step) {
    if (registry.deadline.isOverdue()) {
      step(id, (group, now) -> group.heartbeat(id, now));
    }
    registry.deadline.requireProgress();
    return step(id, step);
  }

  private <T> Outcome<T> step(String id, GroupCell.Step<T> step) {
    return registry.withConsumer(id, guard, step);
  }

  private Outcome<Boolean> end(String id, @Nullable String cursor) {
    return step(
        id,
        (group, now) -> {
          group.leave(id, cursor, now);
          return true;
        });
  }

  /** The only place that holds two locks: first that of a nameless group, then a named one's. */
  private Outcome<View> moveToDefaultGroup(Group nameless, String id, Interest interest) {
    Session session = registry.session(id);
    return registry.withGroup(
        ConsumerOptions.DEFAULT_GROUP,
        cell ->
            (group, now) -> {
              group.checkReplacing(nameless.describe(id, now).options().name(), guard);
              View view = group.subscribeFrom(nameless, id, interest, now);
              session.cell = cell;
              return view;
            });
  }

  /** Finding a time reads the log, so it happens between two steps. */
  private CompletableFuture<Map<PartitionId, Long>> lookUp(String id, Seek.ToPlace seek) {
    List<PartitionId> partitions =
        step(id, (group, now) -> group.partitionsToSeek(id, seek.partitions(), now)).value();
    return registry.readers.query(() -> offsetsOf(partitions, seek.place()));
  }

  private Map<PartitionId, Long> offsetsOf(List<PartitionId> partitions, Place place) {
    var found = new HashMap<PartitionId, Long>();
    for (PartitionId partition : partitions) {
      ReadableTopic topic = registry.topics.find(partition.topicId());
      if (topic != null) {
        found.put(partition, topic.offsetOf(partition.partition(), place));
      }
    }
    return found;
  }
}
