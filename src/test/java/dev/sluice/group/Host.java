package dev.sluice.group;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.engine.ConsumerOptions.Assignor;
import dev.sluice.engine.Consumers.Delivery;
import dev.sluice.engine.Slice;
import dev.sluice.group.MemoryLogs.Partition;
import dev.sluice.group.SavedGroup.SavedConsumer;
import dev.sluice.memory.MemoryPool;
import dev.sluice.memory.StateMemory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Owns one group as an engine would, with a clock that tests move and maps for a disk. */
final class Host {
  final MemoryLogs logs = new MemoryLogs();

  final Map<PartitionId, Commit> offsets = new LinkedHashMap<>();
  final Map<String, SavedConsumer> consumers = new LinkedHashMap<>();
  final Map<String, Eviction> evictions = new HashMap<>();
  int generation;
  @Nullable List<UUID> topics;

  final Map<PartitionId, Set<String>> watchers = new HashMap<>();
  final Set<String> woken = new HashSet<>();
  long now;

  private Assignor assignor = Assignor.STICKY;
  private long nonce;
  final StateMemory memory = new StateMemory(new MemoryPool());
  private Group group = new Group("g", logs, () -> ++nonce, memory);

  <T> T call(Function<Group, T> step) {
    try {
      return step.apply(group);
    } finally {
      group.drain().forEach(this::carryOut);
    }
  }

  void run(Consumer<Group> step) {
    var unused =
        call(
            g -> {
              step.accept(g);
              return true;
            });
  }

  /** Moves the clock, and fires the timer only when the group has asked for it. */
  void pass(long ms) {
    long until = now + ms;
    while (group.nextDeadline() <= until) {
      now = Math.max(now, group.nextDeadline());
      run(g -> g.tick(now));
    }
    now = until;
  }

  void restart() {
    watchers.clear();
    woken.clear();
    var copies =
        consumers.values().stream()
            .map(c -> new SavedConsumer(c.definition(), c.assignment(), Map.copyOf(c.seeks())))
            .toList();
    var saved = new SavedGroup(generation, assignor, topics, new LinkedHashMap<>(offsets), copies);
    group.close();
    group = new Group("g", logs, () -> ++nonce, memory);
    run(g -> g.restore(saved, now));
  }

  void growTopic(String name, int partitions) {
    logs.grow(name, partitions);
    run(g -> g.topicsChanged(List.of(name), now));
  }

  void deleteTopic(String name) {
    logs.delete(name);
    run(g -> g.topicsChanged(List.of(name), now));
  }

  void produce(Partition partition, int records) {
    partition.end += records;
    for (String id : watchers.getOrDefault(partition.id, Set.of())) {
      group.recordsArrived(id, partition.id);
      woken.add(id);
    }
  }

  /** Plans a poll's reads and does them. */
  List<Poll.Fetched> read(Poll poll, int maxRecords) {
    var results = new ArrayList<Poll.Fetched>();
    int room = maxRecords;
    for (Poll.Read read : call(g -> g.plan(poll, maxRecords, Set.of(), now))) {
      Slice slice = logs.partition(read.partition()).read(read.fromOffset(), room);
      results.add(new Poll.Fetched(read, slice));
      room -= slice.count();
    }
    return results;
  }

  @Nullable Delivery attempt(Poll poll, int maxRecords, boolean evenIfEmpty) {
    List<Poll.Fetched> results = read(poll, maxRecords);
    return call(g -> g.deliver(poll, results, evenIfEmpty, now));
  }

  List<PartitionId> assignment(String id) {
    return consumers.containsKey(id) ? consumers.get(id).assignment() : List.of();
  }

  private void carryOut(Effect effect) {
    if (effect instanceof Effect.SaveGroup save) {
      generation = save.generation();
      assignor = save.assignor();
      topics = save.topics();
    } else if (effect instanceof Effect.SetOffset set) {
      offsets.compute(set.partition(), (partition, old) -> set.commit());
    } else if (effect instanceof Effect.SaveConsumer save) {
      String id = save.definition().id();
      Map<PartitionId, Long> seeks =
          consumers.containsKey(id) ? consumers.get(id).seeks() : new HashMap<>();
      consumers.put(id, new SavedConsumer(save.definition(), assignment(id), seeks));
    } else if (effect instanceof Effect.SaveAssignment save) {
      SavedConsumer old = consumers.get(save.consumer());
      consumers.put(
          save.consumer(), new SavedConsumer(old.definition(), save.partitions(), old.seeks()));
    } else if (effect instanceof Effect.SetSeek set) {
      consumers.get(set.consumer()).seeks().compute(set.partition(), (p, old) -> set.offset());
    } else if (effect instanceof Effect.EndConsumer end) {
      assertThat(consumers.remove(end.consumer()).seeks()).as("seeks left behind").isEmpty();
      evictions.compute(end.consumer(), (id, old) -> end.eviction());
      woken.add(end.consumer());
    } else if (effect instanceof Effect.Watch watch) {
      watchers.computeIfAbsent(watch.partition(), p -> new HashSet<>()).add(watch.consumer());
    } else if (effect instanceof Effect.Unwatch unwatch) {
      watchers.get(unwatch.partition()).remove(unwatch.consumer());
    } else if (effect instanceof Effect.Wake wake) {
      woken.add(wake.consumer());
    }
  }
}
