package dev.sluice.coordinator;

import static dev.sluice.coordinator.MachineRunner.MachineStep.withoutResult;

import dev.sluice.coordinator.rows.RowSource;
import dev.sluice.engine.ConsumerAuthorizer;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.Groups;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.Producers.CursorCommit;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;

/**
 * Serves the consumers and groups whose rows are stored together: all of a data directory, or one
 * shard on Kafka. It is safe to call from any thread.
 */
public final class Coordinator implements AutoCloseable {
  private final GroupRegistry registry;
  private final Consumers consumers;
  private final Groups groups;

  /** Loads what is stored, even if it exceeds limits that have been lowered since. */
  public Coordinator(CoordinatorContext context, RowSource stored) {
    registry = new GroupRegistry(context);
    try {
      registry.topics.subscribe(this, () -> registry.load(stored));
    } catch (RuntimeException e) {
      registry.close(Refusals.shuttingDown());
      throw e;
    }
    consumers = new ConsumerService(registry, ConsumerAuthorizer.NONE);
    groups = new GroupService(registry);
  }

  public Consumers consumers() {
    return consumers;
  }

  public Groups groups() {
    return groups;
  }

  public CoordinatorCounters counters() {
    return registry.counters;
  }

  /**
   * Describes a group as it is in memory, without waiting for its writes. Empty if there is none.
   */
  public Optional<Groups.GroupDescription> describeFromMemory(String name) {
    return registry.ifGroupExists(name, (group, now) -> group.views.description(now));
  }

  void topicsChanged(Set<String> names) {
    announce(names, registry.runners);
  }

  void topicChanged(String name, boolean existed) {
    announce(Set.of(name), concernedBy(name, existed));
  }

  /** The heap that groups would need if the topic of this name gained so many partitions. */
  public long bytesToFollow(String name, int addedPartitions) {
    var bytes = new LongAdder();
    for (GroupRunner runner : concernedBy(name, registry.topics.find(name) != null)) {
      runner.tell((group, now) -> bytes.add(group.bytesToFollow(name, addedPartitions)));
    }
    return bytes.sum();
  }

  public boolean hasGroup(String name) {
    return registry.hasGroup(name);
  }

  /** Starts a group from offsets that were committed elsewhere, unless it exists. It blocks. */
  public void inherit(String name, List<PartitionOffset> offsets) {
    GroupRunner runner = registry.lockGroup(name);
    SluiceException.await(
        runner
            .stepAndUnlock(withoutResult((group, now) -> group.admin.inherit(offsets)))
            .onceDurable());
  }

  /** The commits of a group that lie beyond their log's end as it is known here. */
  public List<PartitionOffset> commitsBeyondKnownEnd(String name) {
    return registry
        .ifGroupExists(name, (group, now) -> group.admin.commitsBeyondKnownEnd())
        .orElse(List.of());
  }

  /** Has {@code autoOffsetReset} replace these commits. It does not wait for the write. */
  public void dropOutOfRange(String name, List<PartitionOffset> offsets) {
    registry.ifGroupExists(
        name, withoutResult((group, now) -> group.admin.dropOutOfRange(offsets)));
  }

  /** Counts a transaction that cannot get as far as its commit as a heartbeat. It never refuses. */
  public void heartbeat(CursorCommit commit) {
    try {
      registry.withConsumer(
          commit.consumer(),
          commit.guard(),
          (group, now) -> group.views.heartbeat(commit.consumer(), now));
    } catch (SluiceException gone) {
      // The transaction's sequence is checked first, and its refusal takes precedence.
    }
  }

  /** Locks the consumer's group and checks a transaction's cursor, or refuses it. */
  public PreparedCommit prepare(CursorCommit commit) {
    return PreparedCommit.prepare(registry, commit);
  }

  /** Refuses waiting polls and all later requests. Consumers stay stored for the next start. */
  @Override
  public void close() {
    close(Refusals.shuttingDown());
  }

  /** The same, with the refusal to give. The caller must hold no lock that a write takes. */
  public void close(SluiceException refusal) {
    registry.topics.unsubscribe(this);
    registry.close(refusal);
  }

  private Collection<GroupRunner> concernedBy(String topic, boolean existed) {
    return existed ? registry.runners : registry.awaitedTopics.concernedBy(topic);
  }

  private static void announce(Set<String> topics, Collection<GroupRunner> runners) {
    runners.forEach(runner -> runner.tell((group, now) -> group.topicsChanged(topics, now)));
  }
}
