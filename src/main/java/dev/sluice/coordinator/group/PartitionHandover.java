package dev.sluice.coordinator.group;

import static java.util.Objects.requireNonNull;

import dev.sluice.engine.ConsumerOptions.OffsetReset;
import dev.sluice.engine.Consumers.PositionReset;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Gives partitions to members and takes them away. A subscribed partition has at most one owner,
 * and leaves a live one only between batches.
 */
final class PartitionHandover {
  private final EffectBuffer outbox;
  private final OffsetWriter ledger;
  private final MemberDeadlines deadlines;
  private final ConsumedTopicIds readTopics;
  private final GroupMemory memory;
  private int revoking;

  PartitionHandover(
      EffectBuffer outbox,
      OffsetWriter ledger,
      MemberDeadlines deadlines,
      ConsumedTopicIds readTopics,
      GroupMemory memory) {
    this.memory = memory;
    this.outbox = outbox;
    this.ledger = ledger;
    this.deadlines = deadlines;
    this.readTopics = readTopics;
  }

  boolean isUnderWay() {
    return revoking > 0;
  }

  /** Sends a partition on its way to a subscriber, or calls it back if that is its owner. */
  void direct(GroupPartition slot, Member target, long now) {
    slot.target = target;
    AssignedPartition holding = slot.owner;
    if (holding == null) {
      acquire(target, slot, null);
      return;
    }
    Member owner = holding.member;
    if (owner == target) {
      if (stopRevoking(holding)) {
        owner.ready.add(holding);
        outbox.wake(owner);
      }
    } else if (isFreeToMove(holding)) {
      move(holding);
    } else if (owner.revoking.add(holding)) {
      revoking++;
      holding.handoverDeadline = now + owner.options.handoverTimeoutMs();
      owner.revokingNotice.raise();
      deadlines.review(owner);
      outbox.wake(owner);
    }
  }

  /** Moves the revoking partitions whose deliveries have been committed or dropped. */
  void moveFinished(Member member) {
    moveIf(member, this::isFreeToMove);
  }

  /** Also moves those whose time is up. Only for a member that is polling. */
  void moveFinishedOrOverdue(Member member, long now) {
    moveIf(member, holding -> isFreeToMove(holding) || holding.handoverDeadline <= now);
  }

  /**
   * Gives a member a partition.
   *
   * @param seek one that is stored already
   */
  void acquire(Member member, GroupPartition slot, @Nullable Long seek) {
    var holding = new AssignedPartition(member, slot);
    holding.seek = seek;
    member.assigned.add(holding);
    memory.charge(GroupMemory.HOLDING_BYTES);
    slot.holders++;
    slot.topic.uses++;
    readTopics.add(slot.id.topicId());
    if (member.shared != null) {
      slot.owner = holding;
    }
    position(holding);
    outbox.add(new GroupEffect.WatchPartition(member.id, slot.id));
    outbox.reassigned(member);
  }

  /** Puts a holding at its seek, at the commit, or where {@code autoOffsetReset} says. */
  void position(AssignedPartition holding) {
    Member member = holding.member;
    GroupPartition slot = holding.partition;
    Long outOfRange = ledger.outOfRange(slot);
    if (slot.committed == null) {
      applyResetPolicy(holding);
    }
    if (holding.seek != null) {
      member.startOver(holding);
    } else {
      member.place(holding);
      if (holding.origin != null) {
        member.unstored.add(holding);
      }
      if (outOfRange != null && !member.unpositioned.contains(holding)) {
        member.resets.add(new PositionReset(slot.name, outOfRange, holding.delivered));
        member.resetNotice.raise();
      }
    }
  }

  /** Takes a partition from its member and leaves it without an owner. */
  void release(AssignedPartition holding) {
    Member member = holding.member;
    if (member.options.autoCommit() && member.unstored.contains(holding)) {
      ledger.commitAcknowledged(holding);
    }
    if (holding.hasUncommittedDeliveries()) {
      member.lost.add(holding.partition.name);
    }
    discard(holding);
  }

  /** Like {@link #release}, for a partition that no longer exists. */
  void discard(AssignedPartition holding) {
    GroupPartition slot = holding.partition;
    ledger.setSeek(holding, null);
    stopRevoking(holding);
    holding.member.forget(holding);
    memory.charge(-GroupMemory.HOLDING_BYTES);
    slot.holders--;
    slot.topic.uses--;
    if (slot.owner == holding) {
      slot.owner = null;
      slot.target = null;
    }
    outbox.add(new GroupEffect.UnwatchPartition(holding.member.id, slot.id));
    outbox.reassigned(holding.member);
  }

  private void applyResetPolicy(AssignedPartition holding) {
    Member member = holding.member;
    GroupPartition slot = holding.partition;
    OffsetReset policy = member.options.autoOffsetReset();
    if (policy == OffsetReset.EARLIEST) {
      holding.origin = slot.logStartOffset();
    } else if (policy == OffsetReset.LATEST && holding.seek == null) {
      // Stored at once: a later owner would find a later end, and skip what lies between.
      boolean isNew = slot.createdSequence() > member.since && ledger.outOfRange(slot) == null;
      long start = isNew ? slot.logStartOffset() : slot.highWatermark();
      if (member.options.group() == null) {
        ledger.setSeek(holding, start);
      } else {
        ledger.setOffset(slot, new OffsetAndNote(start, null));
      }
    }
  }

  private boolean isFreeToMove(AssignedPartition holding) {
    return !holding.hasUncommittedDeliveries()
        || (holding.member.options.autoCommit() && holding.delivered == holding.acknowledged);
  }

  private void moveIf(Member member, Predicate<AssignedPartition> condition) {
    if (!member.revoking.isEmpty()) {
      member.revoking.stream().filter(condition).toList().forEach(this::move);
    }
  }

  private void move(AssignedPartition holding) {
    GroupPartition slot = holding.partition;
    Member target = requireNonNull(slot.target);
    release(holding);
    slot.target = target;
    acquire(target, slot, null);
  }

  private boolean stopRevoking(AssignedPartition holding) {
    boolean was = holding.member.revoking.remove(holding);
    if (was) {
      revoking--;
    }
    return was;
  }
}
