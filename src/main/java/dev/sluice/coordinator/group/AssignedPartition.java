package dev.sluice.coordinator.group;

import org.jspecify.annotations.Nullable;

/**
 * One consumer's state in one partition, from gaining it to giving it up. Each offset is the next
 * one to read, and means nothing while this is in {@link Member#unpositioned}.
 */
final class AssignedPartition {
  final Member member;
  final GroupPartition partition;

  /** Where {@code autoOffsetReset} put it when nothing was committed. */
  @Nullable Long origin;

  /** The target of a seek that no commit has followed yet. */
  @Nullable Long seek;

  /** The position of the last acknowledged cursor. */
  long acknowledged;

  /** The position of the newest cursor. */
  long delivered;

  /** When the handover times out, if the partition is revoking. */
  long handoverDeadline;

  /** Where the present run of deliveries began. */
  private long start;

  /** No delivery below this offset is waiting for a commit. */
  private long settled;

  AssignedPartition(Member member, GroupPartition partition) {
    this.member = member;
    this.partition = partition;
  }

  /** Where reading starts over, or null if there is nothing to go by. */
  @Nullable Long restartOffset() {
    if (seek != null) {
      return seek;
    }
    CommittedOffset committed = partition.committed;
    return committed != null ? Long.valueOf(committed.offset()) : origin;
  }

  /** Drops all deliveries and moves to an offset. */
  void place(long offset) {
    start = offset;
    settled = offset;
    acknowledged = offset;
    delivered = offset;
  }

  void deliver(long nextOffset, int records) {
    if (records == 0 && !hasUncommittedDeliveries()) {
      settled = Math.max(settled, nextOffset); // Passing a gap leaves nothing to process.
    }
    delivered = nextOffset;
  }

  void committed(long offset) {
    settled = Math.max(start, offset);
  }

  boolean hasUncommittedDeliveries() {
    return delivered > settled;
  }
}
