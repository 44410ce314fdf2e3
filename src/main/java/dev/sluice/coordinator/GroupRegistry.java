package dev.sluice.coordinator;

import dev.sluice.coordinator.MachineRunner.MachineStep;
import dev.sluice.coordinator.MachineRunner.StepResult;
import dev.sluice.coordinator.group.ConsumerGroup;
import dev.sluice.coordinator.group.EvictionReason;
import dev.sluice.coordinator.group.GroupRefusals;
import dev.sluice.coordinator.group.SavedGroup;
import dev.sluice.coordinator.rows.RowEdits;
import dev.sluice.coordinator.rows.RowSource;
import dev.sluice.engine.ConsumerAuthorizer;
import dev.sluice.engine.Limits;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.concurrent.Futures;
import dev.sluice.engine.concurrent.WorkerPool;
import dev.sluice.engine.concurrent.WriteDeadline;
import java.security.SecureRandom;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** All groups and consumers, within their limits. It finds the cell in which a request runs. */
final class GroupRegistry {
  final TopicSnapshot topics;
  final AwaitedTopicIndex creations;
  final CoordinatorWriter writes;
  final CoordinatorCounters counters;
  final WorkerPool readers;
  final WriteDeadline deadline;
  final PauseAwareClock clock;

  private final CoordinatorContext host;

  private final Limits limits;
  private final RecentEvictions evictions;
  private final SecureRandom random = new SecureRandom();

  private final Set<GroupRunner> cells = ConcurrentHashMap.newKeySet();
  private final ConcurrentNavigableMap<String, GroupRunner> named = new ConcurrentSkipListMap<>();
  private final AtomicInteger groupCount;
  private final Map<String, ConsumerSession> sessions = new ConcurrentHashMap<>();
  private final AtomicInteger consumerCount;
  private final Object topicChanges = new Object();
  private volatile @Nullable SluiceException closed;

  GroupRegistry(CoordinatorContext host) {
    this.host = host;
    clock = new PauseAwareClock(host.clock(), host.scheduler());
    counters = host.census();
    limits = counters.limits;
    groupCount = counters.groups;
    consumerCount = counters.consumers;
    topics = new TopicSnapshot(host.topics());
    creations = new AwaitedTopicIndex(topics);
    writes = host.writes();
    readers = host.readers();
    deadline = new WriteDeadline(limits.engineTimeout());
    evictions = new RecentEvictions(counters);
  }

  void load(RowSource stored) {
    topics.refresh();
    var edits = new RowEdits();
    evictions.load(stored, edits);
    if (!edits.isEmpty()) {
      var unused = writes.submit(edits);
    }
    GroupRowMapper.read(stored, host.topics(), this::restore);
    clock.keepTicking();
  }

  /** Tells every group of new, grown and deleted topics, before any such request is answered. */
  void topicsChanged() {
    synchronized (topicChanges) {
      Set<String> names = topics.refresh();
      if (!names.isEmpty()) {
        cells.forEach(cell -> cell.tell((group, now) -> group.topicsChanged(names, now)));
      }
    }
  }

  /** The same for the one topic that has changed. A new one costs only the groups that want it. */
  void topicChanged(String name) {
    synchronized (topicChanges) {
      boolean existed = topics.find(name) != null;
      if (topics.refresh(name)) {
        (existed ? cells : creations.concernedBy(name))
            .forEach(cell -> cell.tell((group, now) -> group.topicsChanged(Set.of(name), now)));
      }
    }
  }

  long bytesToFollow(String name, int addedPartitions) {
    var bytes = new LongAdder();
    (topics.find(name) != null ? cells : creations.concernedBy(name))
        .forEach(
            cell ->
                cell.tell((group, now) -> bytes.add(group.bytesToFollow(name, addedPartitions))));
    return bytes.sum();
  }

  /** Takes a step in a consumer's group, unless the caller may not use that consumer. */
  <T> StepResult<T> withConsumer(
      String id, ConsumerAuthorizer guard, MachineStep<ConsumerGroup, T> step) {
    MachineStep<ConsumerGroup, T> authorized =
        (group, now) -> {
          group.authorizeUse(id, guard);
          return step.take(group, now);
        };
    return lockGroupOf(id).stepAndUnlock(authorized);
  }

  /** Locks a consumer's group. The consumer may end or move while this waits for the lock. */
  GroupRunner lockGroupOf(String id) {
    while (true) {
      ConsumerSession session = session(id);
      GroupRunner runner = session.runner;
      if (runner.lockIf(() -> find(id) == session && session.runner == runner)) {
        return runner;
      }
    }
  }

  /** Takes a step in a group, which is made if need be and dropped again if nothing comes of it. */
  <T> StepResult<T> withGroup(
      @Nullable String name, Function<GroupRunner, MachineStep<ConsumerGroup, T>> step) {
    while (true) {
      requireOpen();
      GroupRunner cell = name == null ? newCell(null) : findOrMake(name);
      StepResult<T> outcome = cell.run(step.apply(cell));
      if (outcome != null) {
        return outcome;
      }
    }
  }

  /** Takes a step in a group that must exist. */
  <T> StepResult<T> withExistingGroup(String name, MachineStep<ConsumerGroup, T> step) {
    GroupRunner cell = named.get(name);
    StepResult<T> outcome = cell == null ? null : cell.run(step);
    if (outcome == null) {
      requireOpen();
      throw GroupRefusals.groupNotFound(name);
    }
    return outcome;
  }

  /** Takes a step in a group, if there is one, and waits for none of its writes. */
  <T> Optional<T> ifGroupExists(String name, MachineStep<ConsumerGroup, T> step) {
    try {
      return Optional.of(withExistingGroup(name, step).value());
    } catch (SluiceException gone) {
      return Optional.empty();
    }
  }

  boolean hasGroup(String name) {
    return named.containsKey(name);
  }

  Collection<GroupRunner> groupsAfter(@Nullable String name) {
    return (name == null ? named : named.tailMap(name, false)).values();
  }

  /**
   * Registers a consumer if it joins its group. Under the cell's lock.
   *
   * @param replaces whether it ends another, and so needs no room
   */
  <T> T admit(ConsumerSession session, boolean replaces, Supplier<T> join) {
    boolean joined = false;
    try {
      if (consumerCount.incrementAndGet() > limits.consumers() && !replaces) {
        throw Refusals.limitExceeded("consumers", limits.consumers(), "consumers");
      }
      T result = join.get();
      sessions.put(session.id, session);
      joined = true;
      return result;
    } finally {
      if (!joined) {
        consumerCount.decrementAndGet();
      }
    }
  }

  @Nullable ConsumerSession end(String id, @Nullable EvictionReason eviction, RowEdits edits) {
    if (eviction != null) {
      evictions.remember(id, eviction, edits);
      counters.count(eviction);
    }
    consumerCount.decrementAndGet();
    return sessions.remove(id);
  }

  synchronized void drop(GroupRunner cell) {
    cells.remove(cell);
    String name = cell.name();
    if (name != null && named.remove(name, cell)) {
      groupCount.decrementAndGet();
    }
  }

  @Nullable ConsumerSession find(String id) {
    return sessions.get(id);
  }

  ConsumerSession session(String id) {
    requireOpen();
    ConsumerSession session = sessions.get(id);
    if (session == null) {
      throw evictions.refusalFor(id);
    }
    return session;
  }

  String newConsumerId() {
    return host.consumerIds().get();
  }

  /** What depends on the result may take a group's lock, which a writer's thread must not. */
  <T> CompletableFuture<T> resumeOnScheduler(CompletableFuture<T> written) {
    return Futures.resumeOn(
        task -> {
          try {
            host.scheduler().execute(task);
          } catch (RejectedExecutionException closing) {
            task.run();
          }
        },
        written);
  }

  /** Refuses waiting polls and all that follows. The consumers stay stored for the next start. */
  void close(SluiceException refusal) {
    synchronized (this) {
      if (closed != null) {
        return;
      }
      closed = refusal;
    }
    clock.stop();
    cells.forEach(GroupRunner::retire);
    evictions.close();
    consumerCount.addAndGet(-sessions.size());
    for (ConsumerSession session : sessions.values()) {
      session.unwatchAll();
      PendingPoll poll = session.poll();
      if (poll != null) {
        poll.fail(refusal);
      }
    }
  }

  private void requireOpen() {
    SluiceException refusal = closed;
    if (refusal != null) {
      throw refusal;
    }
  }

  private void restore(@Nullable String name, SavedGroup saved) {
    GroupRunner cell = newCell(name);
    for (SavedGroup.SavedConsumer consumer : saved.consumers()) {
      sessions.put(
          consumer.definition().id(), new ConsumerSession(consumer.definition().id(), cell));
      consumerCount.incrementAndGet();
    }
    cell.tell((group, now) -> group.restore(saved, now));
  }

  private GroupRunner findOrMake(String name) {
    GroupRunner cell = named.get(name);
    return cell != null ? cell : make(name);
  }

  private synchronized GroupRunner make(String name) {
    GroupRunner cell = named.get(name);
    if (cell == null && groupCount.get() >= limits.groups()) {
      throw Refusals.limitExceeded("groups", limits.groups(), "groups");
    }
    return cell != null ? cell : newCell(name);
  }

  private synchronized GroupRunner newCell(@Nullable String name) {
    requireOpen();
    var cell = new GroupRunner(name, random::nextLong, this);
    cells.add(cell); // Before anyone can join it, so that it misses no change of topics.
    if (name != null) {
      groupCount.incrementAndGet();
      named.put(name, cell);
    }
    return cell;
  }
}
