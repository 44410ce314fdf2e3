package dev.sluice.coordinator.group;

import static java.util.Objects.requireNonNull;

import dev.sluice.coordinator.machine.TopicLookup;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.memory.StateMemory;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One group's state. Its parts, and the handlers of its requests, reach each other through it. */
final class GroupContext {
  final @Nullable String name;
  final MemoryEstimator estimator = new MemoryEstimator(this);
  final EffectBuffer effects = new EffectBuffer();
  final MemberDeadlines deadlines = new MemberDeadlines();
  final OffsetWriter offsets = new OffsetWriter(effects);
  final MissingTopicOffsets missingOffsets = new MissingTopicOffsets(this);
  final GroupMembers members;
  final TopicLookup logs;
  final GroupMemory memory;
  final ConsumedTopicIds readTopics;
  final PartitionHandover handover = new PartitionHandover(this);
  final GroupTopics topics = new GroupTopics(this);
  final GroupSubscriptions subscriptions = new GroupSubscriptions(this);
  final Rebalancer rebalancer = new Rebalancer(this);

  /** Whether the group has a row. One without a name never has. */
  boolean stored;

  GroupContext(@Nullable String name, TopicLookup logs, StateMemory heap) {
    this.name = name;
    memory = new GroupMemory(heap);
    memory.charge(GroupMemory.GROUP_BYTES + StateMemory.sizeOf(name));
    members = new GroupMembers(memory);
    this.logs = logs;
    readTopics = new ConsumedTopicIds(logs, memory);
  }

  boolean exists() {
    return stored || !members.all().isEmpty();
  }

  void store() {
    if (name != null && !stored) {
      stored = true;
      rebalancer.saveGroup();
    }
  }

  /** Returns the name, or refuses with {@code group-not-found}. */
  String requireStored() {
    if (!stored) {
      throw GroupRefusals.groupNotFound(requireNonNull(name));
    }
    return requireNonNull(name);
  }

  /** Reserves the heap that committing these offsets would take, or refuses. */
  StateMemory.Reservation reserveFor(List<PartitionOffset> offsets) {
    long group = stored ? 0 : GroupMemory.GROUP_BYTES;
    return memory.reserve(group + estimator.ofCommitting(offsets), "these offsets");
  }
}
