package dev.sluice.coordinator.group;

import dev.sluice.coordinator.group.FakeTopicLookup.FakePartition;
import dev.sluice.coordinator.machine.PartitionId;
import dev.sluice.engine.ConsumerOptions.OffsetReset;
import dev.sluice.engine.Consumers.Delivery;
import dev.sluice.engine.Consumers.Skipped;
import dev.sluice.engine.RecordSlice;
import dev.sluice.testkit.ConsumerOptionsBuilder;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Judges a group from outside, by what clients sent and received and by what was stored. It shares
 * no code or state with the group.
 */
final class GroupOracle {
  private final GroupHarness host;
  private final Map<PartitionId, PartitionHistory> histories = new HashMap<>();
  private final Set<String> cursors = new HashSet<>();
  private int generation;

  /** How often each notable thing happened, to show that the schedules reach it. */
  private final Map<String, Integer> tally;

  GroupOracle(GroupHarness host, Map<String, Integer> tally) {
    this.host = host;
    this.tally = tally;
  }

  private static final class PartitionHistory {
    /** Every offset below this was received, reported as skipped, or passed over on request. */
    long accounted;

    /** Where the last received delivery ended, and when. */
    long frontier;

    long receivedAt;

    /** Something has happened since then that allows the next delivery to start lower. */
    boolean excused;

    boolean sought;
    @Nullable SimulatedConsumer owner;
  }

  static void check(boolean holds, String fault, Object... about) {
    if (!holds) {
      throw new AssertionError(fault + " " + Arrays.toString(about));
    }
  }

  void count(String event) {
    tally.merge(event, 1, Integer::sum);
  }

  /** The consumer was rewound, or gives up its work for a reason that allows repeats. */
  void excuse(SimulatedConsumer actor) {
    host.assignment(actor.id).forEach(partition -> history(partition).excused = true);
  }

  void excuse(PartitionId partition) {
    history(partition).excused = true;
  }

  void sought(PartitionId partition, long offset) {
    PartitionHistory history = history(partition);
    history.accounted = Math.max(history.accounted, offset);
    history.excused = true;
    history.sought = true;
  }

  /** The server made this answer, which may or may not arrive. */
  void answered(SimulatedConsumer actor, Delivery delivery) {
    check(delivery.generation() == host.generation, "a generation was shown but not stored");
    boolean fresh = cursors.add(delivery.cursor());
    check(fresh || delivery.slices().isEmpty(), "a cursor was reused", delivery.cursor());
    for (RecordSlice slice : delivery.slices()) {
      PartitionId partition = host.logs.partition(slice.partition()).id;
      check(host.assignment(actor.id).contains(partition), "delivered but not owned", slice);
      check(!delivery.revoking().contains(slice.partition()), "delivered while revoking", slice);
    }
    if (!delivery.revoking().isEmpty()) {
      count("revoking");
    }
  }

  void received(Delivery delivery) {
    for (Skipped skipped : delivery.skipped()) {
      FakePartition partition = host.logs.partition(skipped.partition());
      check(skipped.to() <= partition.start, "skipped records that exist", skipped);
      account(history(partition.id), skipped.from(), skipped.to(), skipped);
      count("skipped");
    }
    for (RecordSlice slice : delivery.slices()) {
      PartitionId partition = host.logs.partition(slice.partition()).id;
      PartitionHistory history = history(partition);
      if (slice.fromOffset() < history.frontier) {
        check(history.excused, "records were repeated for no reason", slice);
        count("repeat");
      }
      check(
          history.sought || slice.fromOffset() >= committed(partition),
          "committed records were repeated",
          slice);
      account(history, slice.fromOffset(), slice.nextOffset(), slice);
      history.frontier = slice.nextOffset();
      history.receivedAt = host.now;
      history.excused = false;
    }
  }

  /** Checks what must hold after every call. */
  void review(Collection<SimulatedConsumer> actors) {
    check(host.generation >= generation, "the generation went back");
    generation = host.generation;
    var owners = new HashMap<PartitionId, SimulatedConsumer>();
    for (SimulatedConsumer actor : actors) {
      reviewLiveness(actor);
      for (PartitionId partition : host.assignment(actor.id)) {
        check(owners.put(partition, actor) == null, "a partition has two owners", partition);
      }
    }
    for (FakePartition partition : host.logs.partitions()) {
      SimulatedConsumer owner = owners.remove(partition.id);
      check(owner != null || !isWanted(partition, actors), "nobody owns", partition.name);
      check(owner == null || owner.topics.contains(partition.name.topic()), "not subscribed");
      Set<String> watchers = host.watchers.getOrDefault(partition.id, Set.of());
      check(
          owner == null ? watchers.isEmpty() : watchers.size() == 1 && watchers.contains(owner.id),
          "wrong watches");
      reviewOwner(partition, owner);
      check(
          committed(partition.id) <= history(partition.id).accounted,
          "a commit covers records that nobody received",
          partition.name);
    }
    check(owners.isEmpty(), "a deleted partition is still owned");
    host.offsets.keySet().forEach(p -> check(host.logs.partition(p) != null, "a stale offset"));
  }

  void expectAllConsumed() {
    for (FakePartition partition : host.logs.partitions()) {
      PartitionHistory history = history(partition.id);
      check(
          history.owner == null
              || (history.accounted == partition.end && committed(partition.id) == partition.end),
          "records were left behind",
          partition.name);
    }
  }

  boolean isAlive(SimulatedConsumer actor) {
    return host.consumers.containsKey(actor.id);
  }

  private boolean isWanted(FakePartition partition, Collection<SimulatedConsumer> actors) {
    for (SimulatedConsumer actor : actors) {
      if (actor.topics.contains(partition.name.topic()) && isAlive(actor)) {
        return true;
      }
    }
    return false;
  }

  private void reviewLiveness(SimulatedConsumer actor) {
    EvictionReason eviction = host.evictions.get(actor.id);
    if (isAlive(actor)) {
      check(host.now < actor.deadline(), "a member outlived its timeout", actor.id);
    } else if (eviction != null && eviction != EvictionReason.REPLACED) {
      check(host.now >= actor.deadline(), "a member was evicted early", actor.id);
      boolean silent = actor.deadline() == actor.lastRequestAt + ConsumerOptionsBuilder.SESSION_MS;
      check(silent == (eviction == EvictionReason.SESSION_TIMEOUT), "wrong reason", eviction);
      count(eviction.reason());
    }
  }

  private void reviewOwner(FakePartition partition, @Nullable SimulatedConsumer owner) {
    PartitionHistory history = history(partition.id);
    SimulatedConsumer before = history.owner;
    history.owner = owner;
    if (before == owner) {
      return;
    }
    history.sought = false;
    if (before != null && !isAlive(before)) {
      history.excused = true;
    } else if (before != null && !history.excused && history.frontier > committed(partition.id)) {
      check(
          before.poll != null
              && host.now - history.receivedAt >= ConsumerOptionsBuilder.HANDOVER_MS,
          "a partition was taken in the middle of a batch",
          partition.name);
      history.excused = true;
      count("handover timeout");
    }
  }

  /** Notes where the reset policy may start in partitions that have nothing committed. */
  void allowReset(Collection<SimulatedConsumer> actors) {
    boolean latest =
        actors.stream().anyMatch(actor -> actor.options.autoOffsetReset() == OffsetReset.LATEST);
    for (FakePartition partition : host.logs.partitions()) {
      if (!host.offsets.containsKey(partition.id)) {
        PartitionHistory history = history(partition.id);
        history.accounted = Math.max(history.accounted, latest ? partition.end : partition.start);
      }
    }
  }

  private static void account(PartitionHistory history, long from, long to, Object what) {
    check(from <= history.accounted, "records were skipped before", what);
    history.accounted = Math.max(history.accounted, to);
  }

  private long committed(PartitionId partition) {
    CommittedOffset commit = host.offsets.get(partition);
    return commit == null ? 0 : commit.offset();
  }

  private PartitionHistory history(PartitionId partition) {
    return histories.computeIfAbsent(partition, p -> new PartitionHistory());
  }
}
