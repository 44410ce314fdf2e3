package dev.sluice.coordinator.group;

import dev.sluice.engine.ConsumerOptions.Behavior;
import dev.sluice.engine.Consumers.Committed;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.Subscription;
import dev.sluice.engine.TopicPartition;
import dev.sluice.memory.StateMemory;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Checks and applies a consumer's commits: of a cursor, of named offsets, or in a transaction. */
final class CommitHandler {
  private final GroupContext state;

  CommitHandler(GroupContext state) {
    this.state = state;
  }

  Committed cursor(Member member, @Nullable String cursor) {
    if (member.lost.isEmpty()) {
      member.requireSubscription();
    }
    member.requireGroup();
    if (!member.tryAcknowledge(cursor) && !member.cursors.acknowledged().equals(cursor)) {
      throw GroupRefusals.staleCursor();
    }
    String committed = member.cursors.acknowledged();
    Member.LastCommit last = member.lastCommit;
    if (last == null
        || !last.cursor().equals(committed)
        || !member.unstored.isEmpty()
        || !member.lost.isEmpty()) {
      List<PartitionOffset> stored = state.offsets.commitAcknowledged(member);
      stored.sort(Comparator.comparing(PartitionOffset::partition));
      last = new Member.LastCommit(committed, new Committed(stored, takeLost(member)));
      member.lastCommit = last;
    }
    state.handover.moveFinished(member);
    return last.result();
  }

  Committed offsets(Member member, List<PartitionOffset> offsets) {
    StateMemory.Reservation room = state.reserveFor(offsets);
    try (room) {
      if (member.subscription instanceof Subscription.Manual) {
        member.requireGroup();
      }
      var partitions = new ArrayList<GroupPartition>();
      offsets.forEach(
          offset -> partitions.add(check(member, offset, "offsets[" + partitions.size() + "]")));
      for (int i = 0; i < offsets.size(); i++) {
        store(
            member,
            partitions.get(i),
            new OffsetAndNote(offsets.get(i).offset(), offsets.get(i).metadata()));
      }
    } finally {
      if (member.options.has(Behavior.COMMIT_UNASSIGNED)) {
        state.topics.forgetUnused();
      }
    }
    member.lastCommit = null;
    state.handover.moveFinished(member);
    return new Committed(offsets, takeLost(member));
  }

  void checkTransaction(Member member, String cursor) {
    member.requireSubscription();
    member.requireGroup();
    if (member.options.autoCommit()) {
      throw ErrorCode.INVALID_REQUEST.because(
          "A consumer with autoCommit cannot commit in a transaction. Create it without.");
    }
    if (member.shared == null) {
      for (AssignedPartition assigned : member.assigned) {
        GroupPartition partition = assigned.partition;
        if (partition.holders > 1) {
          throw ErrorCode.SUBSCRIPTION_CONFLICT.because(
              "Another consumer of the group also holds %s, so both could process a record."
                      .formatted(partition.name)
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
    GroupPartition partition = null;
    if (member.options.has(Behavior.COMMIT_UNASSIGNED)) {
      state.topics.require(offset.partition(), entry);
      partition = state.topics.open(offset.partition());
    }
    if (partition == null || partition.holders > 0) {
      partition = state.topics.held(member, offset.partition(), entry).partition;
    }
    if (offset.offset() < 0 || offset.offset() > partition.highWatermark()) {
      throw partition.outOfRange(offset.offset()).at(entry + ".offset");
    }
    return partition;
  }

  private void store(Member member, GroupPartition partition, OffsetAndNote commit) {
    AssignedPartition assigned = member.assigned.get(partition.id);
    if (assigned == null) {
      state.offsets.setOffset(partition, commit);
      return;
    }
    state.offsets.commit(assigned, commit);
    if (member.unpositioned.contains(assigned)) {
      member.place(assigned);
      state.effects.wake(member);
    } else if (!member.options.autoCommit() || assigned.acknowledged > commit.offset()) {
      member.unstored.add(assigned); // The cursor's position is no longer what is stored.
    } else {
      member.unstored.remove(assigned); // An auto-commit must not take this commit back.
    }
  }

  private static List<TopicPartition> takeLost(Member member) {
    List<TopicPartition> lost = List.copyOf(member.lost);
    member.lost.clear();
    return lost;
  }
}
