package dev.sluice.group;

import dev.sluice.group.SavedGroup.SavedConsumer;
import java.util.function.LongSupplier;

/**
 * Rebuilds a group from what was stored. Members keep their partitions and seeks, and get fresh
 * timeouts and cursors. Whatever refers to a missing topic is deleted, except the offsets of one
 * that may come back.
 */
final class Restart {
  private final Parts parts;
  private final Membership membership;

  Restart(Parts parts, Membership membership) {
    this.parts = parts;
    this.membership = membership;
  }

  void from(SavedGroup saved, LongSupplier nonces, long now) {
    parts.rebalancer.generation = saved.generation();
    parts.interests.assignor = saved.assignor();
    parts.readTopics.restore(saved.topics());
    saved.offsets().forEach((partition, commit) -> restoreOffset(partition, commit, now));
    for (SavedConsumer consumer : saved.consumers()) {
      Definition definition = consumer.definition();
      var cursors = new Cursors(nonces.getAsLong());
      restoreMember(new Member(definition.id(), definition.options(), cursors, now), consumer);
    }
    parts.rebalancer.reassign(now);
    if (parts.outbox.anyReassigned() && !parts.interests.subscribers().isEmpty()) {
      parts.rebalancer.raiseGeneration();
    }
  }

  private void restoreOffset(PartitionId partition, Commit commit, long now) {
    Slot slot = parts.topics.open(partition);
    if (slot != null) {
      parts.ledger.restore(slot, commit);
    } else if (parts.logs.isDeleted(partition.topicId())) {
      parts.outbox.add(new Effect.SetOffset(partition, null));
    } else {
      parts.dormant.keep(partition, commit, now);
    }
  }

  private void restoreMember(Member member, SavedConsumer saved) {
    Definition definition = saved.definition();
    member.rank = definition.rank();
    member.rewoundNotice.raise();
    parts.roster.add(member);
    Subscription subscription = parts.interests.open(definition.interest(), definition.since());
    parts.interests.enter(member, definition.interest(), subscription, definition.since());
    parts.deadlines.review(member);
    for (PartitionId partition : saved.assignment()) {
      Slot slot = parts.topics.open(partition);
      if (slot != null) {
        parts.handover.acquire(member, slot, saved.seeks().get(partition));
      } else if (saved.seeks().containsKey(partition)) {
        parts.outbox.add(new Effect.SetSeek(member.id, partition, null));
      }
    }
    if (member.holdings.size() == saved.assignment().size()) {
      parts.outbox.leaveAssignmentUnsaved(member);
    } else {
      parts.outbox.reassigned(member);
    }
    membership.takeByHand(member);
  }
}
