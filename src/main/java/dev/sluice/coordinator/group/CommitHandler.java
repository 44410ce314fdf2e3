package dev.sluice.coordinator.group;

import dev.sluice.engine.ConsumerOptions.Behavior;
import dev.sluice.engine.Consumers.Committed;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.Subscription;
import dev.sluice.engine.TopicPartition;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The commits that a consumer asks for. */
final class CommitHandler {
  private final GroupContext parts;

  CommitHandler(GroupContext parts) {
    this.parts = parts;
  }

  Committed cursor(Member member, @Nullable String cursor) {
    if (member.lost.isEmpty()) {
      member.requireInterest();
    }
    member.requireGroup();
    if (!member.tryAcknowledge(cursor) && !member.cursors.acknowledged().equals(cursor)) {
      throw GroupRefusals.staleCursor();
    }
    String committed = member.cursors.acknowledged();
    Member.LastCommit receipt = member.lastCommit;
    if (receipt == null
        || !receipt.cursor().equals(committed)
        || !member.unstored.isEmpty()
        || !member.lost.isEmpty()) {
      List<PartitionOffset> stored = parts.offsets.commitAcknowledged(member);
      stored.sort(Comparator.comparing(PartitionOffset::partition));
      receipt = new Member.LastCommit(committed, new Committed(stored, takeLost(member)));
      member.lastCommit = receipt;
    }
    parts.handover.moveFinished(member);
    return receipt.answer();
  }

  Committed offsets(Member member, List<PartitionOffset> offsets) {
    if (member.subscription instanceof Subscription.Manual) {
      member.requireGroup();
    }
    try {
      var slots = new ArrayList<GroupPartition>();
      offsets.forEach(offset -> slots.add(check(member, offset, "offsets[" + slots.size() + "]")));
      for (int i = 0; i < offsets.size(); i++) {
        store(
            member,
            slots.get(i),
            new OffsetAndNote(offsets.get(i).offset(), offsets.get(i).metadata()));
      }
    } finally {
      if (member.options.has(Behavior.COMMIT_UNASSIGNED)) {
        parts.topics.forgetUnused();
      }
    }
    member.lastCommit = null;
    parts.handover.moveFinished(member);
    return new Committed(offsets, takeLost(member));
  }

  void checkTransaction(Member member, String cursor) {
    member.requireInterest();
    member.requireGroup();
    if (member.options.autoCommit()) {
      throw ErrorCode.INVALID_REQUEST.because(
          "A consumer with autoCommit cannot commit in a transaction. Create it without.");
    }
    if (member.shared == null) {
      for (AssignedPartition holding : member.assigned) {
        GroupPartition slot = holding.partition;
        if (slot.holders > 1) {
          throw ErrorCode.SUBSCRIPTION_CONFLICT.because(
              "Another consumer of the group also holds %s, so both could process a record."
                      .formatted(slot.name)
                  + " Delete that one, or subscribe.");
        }
      }
    }
    if (!member.cursors.isNewest(cursor)) {
      throw GroupRefusals.staleTransaction("The cursor is not the consumer's newest.");
    }
    if (!member.lost.isEmpty()) {
      throw GroupRefusals.staleTransaction(
          "The consumer lost %s with uncommitted deliveries."
              .formatted(member.lost.iterator().next()));
    }
  }

  private GroupPartition check(Member member, PartitionOffset offset, String entry) {
    GroupPartition slot = null;
    if (member.options.has(Behavior.COMMIT_UNASSIGNED)) {
      parts.topics.require(offset.partition(), entry);
      slot = parts.topics.open(offset.partition());
    }
    if (slot == null || slot.holders > 0) {
      slot = parts.topics.held(member, offset.partition(), entry).partition;
    }
    if (offset.offset() < 0 || offset.offset() > slot.highWatermark()) {
      throw slot.outOfRange(offset.offset()).at(entry + ".offset");
    }
    return slot;
  }

  private void store(Member member, GroupPartition slot, OffsetAndNote commit) {
    AssignedPartition holding = member.assigned.get(slot.id);
    if (holding == null) {
      parts.offsets.setOffset(slot, commit);
      return;
    }
    parts.offsets.commit(holding, commit);
    if (member.unpositioned.contains(holding)) {
      member.place(holding);
      parts.effects.wake(member);
    } else if (!member.options.autoCommit() || holding.acknowledged > commit.offset()) {
      member.unstored.add(holding); // The cursor's position is no longer what is stored.
    } else {
      member.unstored.remove(holding); // An auto-commit must not take this commit back.
    }
  }

  private static List<TopicPartition> takeLost(Member member) {
    List<TopicPartition> lost = List.copyOf(member.lost);
    member.lost.clear();
    return lost;
  }
}
