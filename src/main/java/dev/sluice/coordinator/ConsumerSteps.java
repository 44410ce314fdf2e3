package dev.sluice.coordinator;

import dev.sluice.coordinator.GroupCell.Outcome;
import dev.sluice.engine.ConsumerGuard;
import dev.sluice.engine.ConsumerOptions;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.Fetch;
import dev.sluice.engine.Interest;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.TopicPartition;
import dev.sluice.group.Group;
import dev.sluice.group.PartitionId;
import dev.sluice.group.Poll;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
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
  public View create(ConsumerOptions options, Interest wanted) {
    String name = Group.nameFor(options, wanted);
    Interest interest = guard.admit(name, wanted);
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
    try {
      View view = joined.onceDurable();
      Session session = registry.find(id);
      if (session != null) {
        session.cell.tell((group, now) -> group.startClocks(id, now));
      }
      return view;
    } catch (SluiceException e) {
      end(id, null); // Nobody learns its id, so it must not sit on partitions.
      throw e;
    }
  }

  @Override
  public View describe(String id) {
    return step(id, (group, now) -> group.describe(id, now)).onceSettled();
  }

  @Override
  public View findInstance(String groupName, String name) {
    return describe(
        registry.withExistingGroup(groupName, (group, now) -> group.instanceNamed(name)).value());
  }

  @Override
  public View subscribe(String id, Interest interest) {
    Outcome<Supplier<View>> outcome =
        step(
            id,
            (group, now) -> {
              if (group.name() == null && !(interest instanceof Interest.Nothing)) {
                Interest admitted = guard.admit(ConsumerOptions.DEFAULT_GROUP, interest);
                return moveToDefaultGroup(group, id, admitted)::onceDurable;
              }
              View view = group.change(id, guard.admit(group.name(), interest), now);
              return () -> view;
            });
    return outcome.onceDurable().get();
  }

  @Override
  public View assign(String id, List<TopicPartition> partitions) {
    Interest interest =
        partitions.isEmpty() ? new Interest.Nothing() : new Interest.ByHand(partitions);
    return step(id, (group, now) -> group.change(id, guard.admit(group.name(), interest), now))
        .onceDurable();
  }

  @Override
  public CompletableFuture<Delivery> poll(
      String id, @Nullable String cursor, Fetch fetch, Executor resume) {
    Session session = registry.session(id);
    var superseded = new AtomicReference<@Nullable PendingPoll>();
    Outcome<PendingPoll> begun =
        step(
            id,
            (group, now) -> {
              Poll poll = group.beginPoll(id, cursor, now);
              poll.setTentative(fetch.tentative());
              var pending = new PendingPoll(registry, session, guard, poll, fetch, resume);
              superseded.set(session.attach(pending));
              return pending;
            });
    Optional.ofNullable(superseded.get()).ifPresent(PendingPoll::wake);
    return begun.onceSettled().start();
  }

  @Override
  public void markSent(String id, String cursor) {
    step(
        id,
        (group, now) -> {
          group.markSent(id, cursor, now);
          return true;
        });
  }

  @Override
  public void takeBack(String id, String cursor) {
    step(
        id,
        (group, now) -> {
          group.takeBack(id, cursor, now);
          return true;
        });
  }

  @Override
  public Committed commitCursor(String id, @Nullable String cursor) {
    return step(id, (group, now) -> group.commitCursor(id, cursor, now)).onceDurable();
  }

  @Override
  public Committed commitOffsets(String id, List<PartitionOffset> offsets) {
    // An instance may commit in topics that it does not read, so its interest does not cover these.
    List<String> topics = offsets.stream().map(each -> each.partition().topic()).toList();
    Interest touched = topics.isEmpty() ? new Interest.Nothing() : new Interest.Named(topics);
    return step(
            id,
            (group, now) -> {
              guard.admit(group.name(), touched);
              return group.commitOffsets(id, offsets, now);
            })
        .onceDurable();
  }

  @Override
  public View seek(String id, @Nullable String cursor, Seek seek) {
    GroupCell.Step<View> step;
    if (seek instanceof Seek.ToOffsets to) {
      step = (group, now) -> group.seekToOffsets(id, to.offsets(), now);
    } else if (seek instanceof Seek.ToCommitted to) {
      step = (group, now) -> group.seekToCommitted(id, to.partitions(), now);
    } else {
      var to = (Seek.ToPlace) seek;
      Map<PartitionId, Long> found = lookUp(id, to);
      step = (group, now) -> group.seekToFound(id, to.partitions(), found, now);
    }
    return step(
            id,
            (group, now) -> {
              group.dropUnreceived(id, cursor, now);
              return step.take(group, now);
            })
        .onceDurable();
  }

  @Override
  public Heartbeat heartbeat(String id) {
    return step(id, (group, now) -> group.heartbeat(id, now)).onceSettled();
  }

  @Override
  public void leave(String id, @Nullable String cursor) {
    end(id, cursor).onceDurable();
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
  private Map<PartitionId, Long> lookUp(String id, Seek.ToPlace seek) {
    List<PartitionId> partitions =
        step(id, (group, now) -> group.partitionsToSeek(id, seek.partitions(), now)).value();
    var found = new HashMap<PartitionId, Long>();
    for (PartitionId partition : partitions) {
      ReadableTopic topic = registry.topics.find(partition.topicId());
      if (topic != null) {
        found.put(partition, topic.offsetOf(partition.partition(), seek.place()));
      }
    }
    return found;
  }
}
