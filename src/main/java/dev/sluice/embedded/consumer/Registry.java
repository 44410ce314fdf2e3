package dev.sluice.embedded.consumer;

import dev.sluice.embedded.consumer.GroupCell.Outcome;
import dev.sluice.embedded.consumer.GroupCell.Step;
import dev.sluice.embedded.storage.Storage;
import dev.sluice.engine.Limits;
import dev.sluice.engine.Refusals;
import dev.sluice.group.Eviction;
import dev.sluice.group.Group;
import dev.sluice.group.GroupRefusals;
import dev.sluice.group.SavedGroup;
import dev.sluice.store.Edits;
import java.security.SecureRandom;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** All groups and consumers, within their limits. It finds the cell in which a request runs. */
final class Registry {
  final KnownTopics topics;
  final Writes writes;

  private final Storage storage;
  private final Limits limits;
  private final LongSupplier clock;
  private final ScheduledExecutorService scheduler;
  private final Evictions evictions;
  private final SecureRandom random = new SecureRandom();

  private final Set<GroupCell> cells = ConcurrentHashMap.newKeySet();
  private final ConcurrentNavigableMap<String, GroupCell> named = new ConcurrentSkipListMap<>();
  private final AtomicInteger groupCount = new AtomicInteger();
  private final Map<String, Session> sessions = new ConcurrentHashMap<>();
  private final AtomicInteger consumerCount = new AtomicInteger();
  private final Object topicChanges = new Object();
  private volatile boolean closed;

  Registry(Storage storage, Limits limits, LongSupplier clock, ScheduledExecutorService scheduler) {
    this.storage = storage;
    this.limits = limits;
    this.clock = clock;
    this.scheduler = scheduler;
    topics = new KnownTopics(storage.catalog());
    writes = new Writes(storage);
    evictions = new Evictions(limits.consumers());
  }

  /** Brings back what was stored, even if it exceeds limits that have been lowered since. */
  void load() {
    topics.refresh();
    var edits = new Edits();
    evictions.load(storage.store(), edits);
    if (!edits.isEmpty()) {
      var unused = writes.submit(edits);
    }
    GroupRows.read(storage.store(), this::restore);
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

  /** Takes a step in a consumer's group. */
  <T> Outcome<T> withConsumer(String id, Step<T> step) {
    while (true) {
      Session session = session(id);
      GroupCell cell = session.cell;
      Outcome<T> outcome = cell.runIf(() -> find(id) == session && session.cell == cell, step);
      if (outcome != null) {
        return outcome;
      }
    }
  }

  /** Takes a step in a group, which is made if need be and dropped again if nothing comes of it. */
  <T> Outcome<T> withGroup(@Nullable String name, Function<GroupCell, Step<T>> step) {
    while (true) {
      requireOpen();
      GroupCell cell = name == null ? newCell(null) : findOrMake(name);
      Outcome<T> outcome = cell.run(step.apply(cell));
      if (outcome != null) {
        return outcome;
      }
    }
  }

  /** Takes a step in a group that must exist. */
  <T> Outcome<T> withExistingGroup(String name, Step<T> step) {
    GroupCell cell = named.get(name);
    Outcome<T> outcome = cell == null ? null : cell.run(step);
    if (outcome == null) {
      throw GroupRefusals.groupNotFound(name);
    }
    return outcome;
  }

  Collection<GroupCell> groupsAfter(@Nullable String name) {
    return (name == null ? named : named.tailMap(name, false)).values();
  }

  /**
   * Registers a consumer if it joins its group. Under the cell's lock.
   *
   * @param replaces whether it ends another, and so needs no room
   */
  <T> T admit(Session session, boolean replaces, Supplier<T> join) {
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

  @Nullable Session end(String id, @Nullable Eviction eviction, Edits edits) {
    if (eviction != null) {
      evictions.remember(id, eviction, edits);
    }
    consumerCount.decrementAndGet();
    return sessions.remove(id);
  }

  synchronized void drop(GroupCell cell) {
    cells.remove(cell);
    String name = cell.name();
    if (name != null && named.remove(name, cell)) {
      groupCount.decrementAndGet();
    }
  }

  @Nullable Session find(String id) {
    return sessions.get(id);
  }

  Session session(String id) {
    requireOpen();
    Session session = sessions.get(id);
    if (session == null) {
      throw evictions.refusalFor(id);
    }
    return session;
  }

  long now() {
    return clock.getAsLong();
  }

  /** Returns null, and runs nothing, once the engine is closing. */
  @Nullable ScheduledFuture<?> schedule(Runnable task, long delayMs) {
    try {
      return scheduler.schedule(() -> runUnlessClosed(task), delayMs, TimeUnit.MILLISECONDS);
    } catch (RejectedExecutionException closing) {
      return null;
    }
  }

  /** Refuses waiting polls and all that follows. The consumers stay stored for the next start. */
  void close() {
    closed = true;
    for (Session session : sessions.values()) {
      PendingPoll poll = session.poll();
      if (poll != null) {
        poll.fail(Refusals.shuttingDown());
      }
    }
  }

  private void runUnlessClosed(Runnable task) {
    if (!closed) {
      task.run();
    }
  }

  private void requireOpen() {
    if (closed) {
      throw Refusals.shuttingDown();
    }
  }

  private void restore(@Nullable String name, SavedGroup saved) {
    GroupCell cell = newCell(name);
    for (SavedGroup.SavedConsumer consumer : saved.consumers()) {
      sessions.put(consumer.definition().id(), new Session(consumer.definition().id(), cell));
      consumerCount.incrementAndGet();
    }
    cell.tell((group, now) -> group.restore(saved, now));
  }

  private GroupCell findOrMake(String name) {
    GroupCell cell = named.get(name);
    return cell != null ? cell : make(name);
  }

  private synchronized GroupCell make(String name) {
    GroupCell cell = named.get(name);
    if (cell == null && groupCount.get() >= limits.groups()) {
      throw Refusals.limitExceeded("groups", limits.groups(), "groups");
    }
    return cell != null ? cell : newCell(name);
  }

  private synchronized GroupCell newCell(@Nullable String name) {
    var cell = new GroupCell(new Group(name, topics, random::nextLong), this);
    cells.add(cell); // Before anyone can join it, so that it misses no change of topics.
    if (name != null) {
      groupCount.incrementAndGet();
      named.put(name, cell);
    }
    return cell;
  }
}
