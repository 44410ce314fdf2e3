package dev.sluice.coordinator;

import dev.sluice.coordinator.MachineRunner.MachineStep;
import dev.sluice.coordinator.MachineRunner.StepResult;
import dev.sluice.coordinator.group.ConsumerGroup;
import dev.sluice.coordinator.group.EvictionReason;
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
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The groups and consumers of one coordinator. It finds the {@link GroupRunner} for a request, and
 * keeps their numbers within the limits. Its monitor guards the creation and removal of groups. A
 * group's lock may be held while taking it, and never the other way round.
 */
final class GroupRegistry {
  final TopicCache<?> topics;
  final AwaitedTopicIndex awaitedTopics;
  final CoordinatorWriter writer;
  final CoordinatorCounters counters;
  final WorkerPool readers;
  final WriteDeadline deadline;
  final PauseAwareClock clock;

  final CoordinatorContext context;

  private final Limits limits;
  private final RecentEvictions evictions;
  private final SecureRandom random = new SecureRandom();

  final Set<GroupRunner> runners = ConcurrentHashMap.newKeySet();
  private final ConcurrentNavigableMap<String, GroupRunner> named = new ConcurrentSkipListMap<>();

  private final Map<String, ConsumerSession> sessions = new ConcurrentHashMap<>();

  private volatile @Nullable SluiceException closed;

  GroupRegistry(CoordinatorContext context) {
    this.context = context;
    clock = new PauseAwareClock(context.clock(), context.scheduler());
    counters = context.counters();
    limits = counters.limits;

    topics = context.topics();
    awaitedTopics = new AwaitedTopicIndex(topics);
    writer = context.writer();
    readers = context.readers();
    deadline = new WriteDeadline(limits.engineTimeout());
    evictions = new RecentEvictions(counters);
  }

  void load(RowSource stored) {

    var edits = new RowEdits();
    evictions.load(stored, edits);
    if (!edits.isEmpty()) {
      var unused = writer.submit(edits);
    }
    GroupRowMapper.read(stored, topics, this::restore);
    clock.keepTicking();
  }

  /** Takes a step in a consumer's group, unless the caller may not use that consumer. */
  <T> StepResult<T> withConsumer(
      String id, ConsumerAuthorizer authorizer, MachineStep<ConsumerGroup, T> step) {
    MachineStep<ConsumerGroup, T> authorized =
        (group, now) -> {
          group.authorizeUse(id, authorizer);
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

  /** Locks a group, which is created if need be, and dropped again if the step leaves it empty. */
  GroupRunner lockGroup(@Nullable String name) {
    while (true) {
      requireOpen();
      GroupRunner runner = name == null ? newRunner(null) : findOrMake(name);
      if (runner.lockIf(() -> true)) {
        return runner;
      }
    }
  }

  /** Takes a step in a group that must exist. */
  <T> StepResult<T> withExistingGroup(String name, MachineStep<ConsumerGroup, T> step) {
    GroupRunner runner = named.get(name);
    StepResult<T> result = runner == null ? null : runner.run(step);
    if (result == null) {
      requireOpen();
      throw Refusals.groupNotFound(name);
    }
    return result;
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
   * Registers a consumer if it joins its group. Under the group's lock.
   *
   * @param replaces whether it ends another, and so needs no room
   */
  <T> T admit(ConsumerSession session, boolean replaces, Supplier<T> join) {
    boolean joined = false;
    try {
      if (counters.consumers.incrementAndGet() > limits.consumers() && !replaces) {
        throw Refusals.limitExceeded("consumers", limits.consumers(), "consumers");
      }
      T result = join.get();
      sessions.put(session.id, session);
      joined = true;
      return result;
    } finally {
      if (!joined) {
        counters.consumers.decrementAndGet();
      }
    }
  }

  @Nullable ConsumerSession end(String id, @Nullable EvictionReason eviction, RowEdits edits) {
    if (eviction != null) {
      evictions.remember(id, eviction, edits);
      counters.count(eviction);
    }
    counters.consumers.decrementAndGet();
    return sessions.remove(id);
  }

  synchronized void drop(GroupRunner runner) {
    runners.remove(runner);
    String name = runner.name();
    if (name != null && named.remove(name, runner)) {
      counters.groups.decrementAndGet();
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

  /** What depends on the result may take a group's lock, which a writer's thread must not. */
  <T> CompletableFuture<T> resumeOnScheduler(CompletableFuture<T> written) {
    return Futures.resumeOn(
        task -> {
          try {
            context.scheduler().execute(task);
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
    runners.forEach(GroupRunner::retire);
    evictions.close();
    counters.consumers.addAndGet(-sessions.size());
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
    GroupRunner runner = newRunner(name);
    for (SavedGroup.SavedConsumer consumer : saved.consumers()) {
      sessions.put(
          consumer.definition().id(), new ConsumerSession(consumer.definition().id(), runner));
      counters.consumers.incrementAndGet();
    }
    runner.tell((group, now) -> group.restore(saved, now));
  }

  private GroupRunner findOrMake(String name) {
    GroupRunner runner = named.get(name);
    return runner != null ? runner : make(name);
  }

  private synchronized GroupRunner make(String name) {
    GroupRunner runner = named.get(name);
    if (runner == null && counters.groups.get() >= limits.groups()) {
      throw Refusals.limitExceeded("groups", limits.groups(), "groups");
    }
    return runner != null ? runner : newRunner(name);
  }

  private synchronized GroupRunner newRunner(@Nullable String name) {
    requireOpen();
    var runner = new GroupRunner(name, random::nextLong, this);
    runners.add(runner); // Before anyone can join it, so that it misses no change of topics.
    if (name != null) {
      counters.groups.incrementAndGet();
      named.put(name, runner);
    }
    return runner;
  }
}
