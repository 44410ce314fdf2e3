package dev.sluice.coordinator.group;

import dev.sluice.coordinator.group.SavedGroup.SavedConsumer;
import dev.sluice.coordinator.machine.PartitionId;
import java.util.function.LongSupplier;

/**
 * Rebuilds a group from what was stored. Members keep their partitions and seeks, and get fresh
 * timeouts and cursors. Whatever refers to a missing topic is deleted, except the offsets of one
 * that may come back.
 */
final class GroupRestorer {
  private final GroupContext state;
  private final MembershipHandler membership;

  GroupRestorer(GroupContext state, MembershipHandler membership) {
    this.state = state;
    this.membership = membership;
  }

  void from(SavedGroup saved, LongSupplier nonces, long now) {
    state.stored = state.name != null;
    state.rebalancer.generation = saved.generation();
    state.subscriptions.assignor = saved.assignor();
    state.readTopics.restore(saved.topics());
    saved.offsets().forEach((partition, commit) -> restoreOffset(partition, commit, now));
    for (SavedConsumer consumer : saved.consumers()) {
      MemberDefinition definition = consumer.definition();
      var cursors = new MemberCursors(nonces.getAsLong());
      restoreMember(new Member(definition.id(), definition.options(), cursors, now), consumer);
    }
    state.rebalancer.reassign(now);
    if (state.effects.anyReassigned() && !state.subscriptions.subscribers().isEmpty()) {
      state.rebalancer.raiseGeneration();
    }
  }

  private void restoreOffset(PartitionId partition, OffsetAndNote commit, long now) {
    GroupPartition groupPartition = state.topics.open(partition);
    if (groupPartition != null) {
      state.offsets.restore(groupPartition, commit);
    } else if (state.logs.isDeleted(partition.topicId())) {
      state.effects.add(new GroupEffect.SetOffset(partition, null));
    } else {
      state.missingOffsets.keep(partition, commit, now);
    }
  }

  private void restoreMember(Member member, SavedConsumer saved) {
    MemberDefinition definition = saved.definition();
    member.rank = definition.rank();
    member.rewoundNotice.raise();
    state.members.add(member);
    SharedSubscription shared =
        state.subscriptions.open(definition.subscription(), definition.since());
    state.subscriptions.enter(member, definition.subscription(), shared, definition.since());
    state.deadlines.review(member);
    for (PartitionId partition : saved.assignment()) {
      GroupPartition groupPartition = state.topics.open(partition);
      if (groupPartition != null) {
        state.handover.acquire(member, groupPartition, saved.seeks().get(partition));
      } else if (saved.seeks().containsKey(partition)) {
        state.effects.add(new GroupEffect.SetSeek(member.id, partition, null));
      }
    }
    if (member.assigned.size() == saved.assignment().size()) {
      state.effects.leaveAssignmentUnsaved(member);
    } else {
      state.effects.reassigned(member);
    }
    membership.acquireManual(member);
  }
}
