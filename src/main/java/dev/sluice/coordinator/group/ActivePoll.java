package dev.sluice.coordinator.group;

import dev.sluice.coordinator.machine.PartitionId;
import dev.sluice.engine.ConsumerOptions;
import dev.sluice.engine.RecordSlice;

/** One poll, from {@link ConsumerGroup#beginPoll} until it is delivered, refused or abandoned. */
public final class ActivePoll {
  final Member member;
  boolean tentative;

  ActivePoll(Member member) {
    this.member = member;
  }

  /** Whether its delivery can be acknowledged only after {@link ConsumerGroup#markSent}. */
  public void setTentative(boolean value) {
    tentative = value;
  }

  public ConsumerOptions options() {
    return member.options;
  }

  /** A read that the poll needs. It is done without the group's lock. */
  public static final class PlannedRead {
    final AssignedPartition assigned;
    final long position;
    private final long fromOffset;

    PlannedRead(AssignedPartition assigned, long fromOffset) {
      this.assigned = assigned;
      this.position = assigned.delivered;
      this.fromOffset = fromOffset;
    }

    public PartitionId partition() {
      return assigned.partition.id;
    }

    public long fromOffset() {
      return fromOffset;
    }
  }

  /** A read and what it found. */
  public record CompletedRead(PlannedRead read, RecordSlice slice) {}
}
