package dev.sluice.coordinator;

import dev.sluice.coordinator.group.ConsumerGroup;
import dev.sluice.coordinator.rows.RowSource;
import dev.sluice.engine.ConsumerAuthorizer;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.Groups;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.Producers.CursorCommit;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import java.util.List;
import java.util.Optional;

/** Consumers and groups whose rows are kept together, from loading them until it closes. */
public final class Coordinator implements AutoCloseable {
  private final GroupRegistry registry;
  private final Consumers consumers;
  private final Groups groups;

  /** Loads what is stored, even if it exceeds limits that have been lowered since. */
  public Coordinator(CoordinatorContext host, RowSource stored) {
    registry = new GroupRegistry(host);
    try {
      registry.load(stored);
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

  /** A group as it stands in memory, without waiting for its writes. Empty if there is none. */
  public Optional<Groups.GroupDescription> describeFromMemory(String name) {
    return registry.ifGroupExists(name, ConsumerGroup::description);
  }

  /** Tells every group of new, grown and deleted topics. It does not wait for their writes. */
  public void topicsChanged() {
    registry.topicsChanged();
  }

  /** The same, when only the topic of this name has changed. */
  public void topicChanged(String name) {
    registry.topicChanged(name);
  }

  /** The heap that groups would need if the topic of this name gained so many partitions. */
  public long bytesToFollow(String name, int addedPartitions) {
    return registry.bytesToFollow(name, addedPartitions);
  }

  public boolean hasGroup(String name) {
    return registry.hasGroup(name);
  }

  /** Starts a group from offsets that were committed elsewhere, unless it exists. It blocks. */
  public void inherit(String name, List<PartitionOffset> offsets) {
    SluiceException.await(
        registry
            .<Boolean>withGroup(
                name,
                cell ->
                    (group, now) -> {
                      group.inherit(offsets);
                      return true;
                    })
            .onceDurable());
  }

  /** The commits of a group that lie beyond their log's end as it is known here. */
  public List<PartitionOffset> commitsBeyondKnownEnd(String name) {
    return registry
        .ifGroupExists(name, (group, now) -> group.commitsBeyondKnownEnd())
        .orElse(List.of());
  }

  /** Has {@code autoOffsetReset} replace these commits. It does not wait for the write. */
  public void dropOutOfRange(String name, List<PartitionOffset> offsets) {
    registry.ifGroupExists(
        name,
        (group, now) -> {
          group.dropOutOfRange(offsets);
          return true;
        });
  }

  /** Counts a transaction that cannot get as far as its commit as a heartbeat. It never refuses. */
  public void heartbeat(CursorCommit commit) {
    try {
      registry.withConsumer(
          commit.consumer(),
          commit.guard(),
          (group, now) -> group.heartbeat(commit.consumer(), now));
    } catch (SluiceException gone) {
      // The sequence is judged first, and may have a better answer.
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
    registry.close(refusal);
  }
}
