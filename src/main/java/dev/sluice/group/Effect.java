package dev.sluice.group;

import dev.sluice.engine.ConsumerOptions.Assignor;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Something that a group's owner must do. The effects of one {@link Group#drain} are carried out in
 * order, and those that change what is stored take effect together or not at all.
 */
public sealed interface Effect {
  /** Store the group. No answer may show this generation before it is durable. */
  record SaveGroup(int generation, Assignor assignor, @Nullable List<UUID> topics)
      implements Effect {}

  /** Delete the group. Its offsets have effects of their own. */
  record DeleteGroup() implements Effect {}

  /** Store a committed offset, or delete it if there is none. */
  record SetOffset(PartitionId partition, @Nullable Commit commit) implements Effect {}

  /** Store a new or changed consumer. */
  record SaveConsumer(Definition definition) implements Effect {}

  /** Store the partitions that a consumer holds. */
  record SaveAssignment(String consumer, List<PartitionId> partitions) implements Effect {}

  /** Store a seek, or delete it if there is no offset. */
  record SetSeek(String consumer, PartitionId partition, @Nullable Long offset) implements Effect {}

  /** Delete a consumer and its assignment, wake its poll, and remember an eviction. */
  record EndConsumer(String consumer, @Nullable Eviction eviction) implements Effect {}

  /** From now on, tell {@link Group#recordsArrived} of this partition's new records. */
  record Watch(String consumer, PartitionId partition) implements Effect {}

  /** Stop that. */
  record Unwatch(String consumer, PartitionId partition) implements Effect {}

  /** Let the consumer's waiting poll try again. */
  record Wake(String consumer) implements Effect {}
}
