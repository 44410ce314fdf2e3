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
  private final GroupContext parts;
  private final MembershipHandler membership;

  GroupRestorer(GroupContext parts, MembershipHandler membership) {
    this.parts = parts;
    this.membership = membership;
  }

  void from(SavedGroup saved, LongSupplier nonces, long now) {
    parts.rebalancer.generation = saved.generation();
    parts.subscriptions.assignor = saved.assignor();
    parts.readTopics.restore(saved.topics());
    saved.offsets().forEach((partition, commit) -> restoreOffset(partition, commit, now));
    for (SavedConsumer consumer : saved.consumers()) {
      MemberDefinition definition = consumer.definition();
      var cursors = new MemberCursors(nonces.getAsLong());
      restoreMember(new Member(definition.id(), definition.options(), cursors, now), consumer);
    }
    parts.rebalancer.reassign(now);
    if (parts.effects.anyReassigned() && !parts.subscriptions.subscribers().isEmpty()) {
      parts.rebalancer.raiseGeneration();
    }
  }

  private void restoreOffset(PartitionId partition, OffsetAndNote commit, long now) {
    GroupPartition slot = parts.topics.open(partition);
    if (slot != null) {
      parts.offsets.restore(slot, commit);
    } else if (parts.logs.isDeleted(partition.topicId())) {
      parts.effects.add(new GroupEffect.SetOffset(partition, null));
    } else {
      parts.missingOffsets.keep(partition, commit, now);
    }
  }

  private void restoreMember(Member member, SavedConsumer saved) {
    MemberDefinition definition = saved.definition();
    member.rank = definition.rank();
    member.rewoundNotice.raise();
    parts.members.add(member);
    SharedSubscription subscription =
        parts.subscriptions.open(definition.interest(), definition.since());
    parts.subscriptions.enter(member, definition.interest(), subscription, definition.since());
    parts.deadlines.review(member);
    for (PartitionId partition : saved.assignment()) {
      GroupPartition slot = parts.topics.open(partition);
      if (slot != null) {
        parts.handover.acquire(member, slot, saved.seeks().get(partition));
      } else if (saved.seeks().containsKey(partition)) {
        parts.effects.add(new GroupEffect.SetSeek(member.id, partition, null));
      }
    }
    if (member.assigned.size() == saved.assignment().size()) {
      parts.effects.leaveAssignmentUnsaved(member);
    } else {
      parts.effects.reassigned(member);
    }
    membership.acquireManual(member);
  }
}
