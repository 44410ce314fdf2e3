package dev.sluice.coordinator.group;

import dev.sluice.coordinator.machine.TopicLookup;
import dev.sluice.memory.StateMemory;

/** The parts of one group that hold its state, wired together. */
final class GroupContext {
  final EffectBuffer effects = new EffectBuffer();
  final MemberDeadlines deadlines = new MemberDeadlines();
  final OffsetWriter offsets = new OffsetWriter(effects);
  final MissingTopicOffsets missingOffsets;
  final GroupMembers members;
  final TopicLookup logs;
  final GroupMemory memory;
  final ConsumedTopicIds readTopics;
  final PartitionHandover handover;
  final GroupTopics topics;
  final GroupSubscriptions subscriptions;
  final Rebalancer rebalancer;

  GroupContext(TopicLookup logs, StateMemory heap) {
    memory = new GroupMemory(heap);
    missingOffsets = new MissingTopicOffsets(effects, offsets, memory);
    members = new GroupMembers(memory);
    this.logs = logs;
    readTopics = new ConsumedTopicIds(logs, memory);
    handover = new PartitionHandover(effects, offsets, deadlines, readTopics, memory);
    topics = new GroupTopics(logs, missingOffsets, memory);
    subscriptions = new GroupSubscriptions(logs, topics, memory);
    rebalancer = new Rebalancer(subscriptions, handover, effects, readTopics);
  }
}
