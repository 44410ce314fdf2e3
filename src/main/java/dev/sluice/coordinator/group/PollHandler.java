package dev.sluice.coordinator.group;

import static java.util.Objects.requireNonNull;

import dev.sluice.coordinator.group.ActivePoll.CompletedRead;
import dev.sluice.coordinator.group.ActivePoll.PlannedRead;
import dev.sluice.coordinator.machine.PartitionId;
import dev.sluice.engine.ConsumerOptions.OffsetReset;
import dev.sluice.engine.Consumers.Delivery;
import dev.sluice.engine.Consumers.Skipped;
import dev.sluice.engine.RecordSlice;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The steps of a poll: check the cursor, plan the reads, and deliver what they found. */
final class PollHandler {
  private final GroupContext state;

  PollHandler(GroupContext state) {
    this.state = state;
  }

  ActivePoll begin(Member member, @Nullable String cursor, long now) {
    member.requireSubscription();
    if (!member.tryAcknowledge(cursor)) {
      member.stepBackTo(requireNonNull(cursor));
    }
    if (member.options.autoCommit()
        && now - member.lastAutoCommitAt >= member.options.autoCommitIntervalMs()) {
      member.lastAutoCommitAt = now;
      state.offsets.commitAcknowledged(member);
    }
    state.effects.wake(member);
    var poll = new ActivePoll(member);
    member.poll = poll;
    state.handover.moveFinishedOrOverdue(member, now);
    state.deadlines.review(member);
    return poll;
  }

  List<PlannedRead> plan(ActivePoll poll, int maxRecords, Set<PartitionId> unreadable) {
    Member member = current(poll);
    member.requireSubscription();
    if (!member.unpositioned.isEmpty()) {
      GroupPartition partition = member.unpositioned.iterator().next().partition;
      Long offset = state.offsets.outOfRange(partition);
      throw offset == null
          ? GroupRefusals.noCommittedOffset(partition.name)
          : partition.outOfRange(offset);
    }
    var reads = new ArrayList<PlannedRead>();
    long planned = 0;
    for (var ready = member.ready.iterator(); ready.hasNext() && planned < maxRecords; ) {
      AssignedPartition assigned = ready.next();
      long end = assigned.partition.highWatermark();
      if (assigned.delivered >= end || member.revoking.contains(assigned)) {
        ready.remove();
      } else if (!unreadable.contains(assigned.partition.id)) {
        long from = Math.max(assigned.delivered, assigned.partition.logStartOffset());
        if (from > assigned.delivered && member.options.autoOffsetReset() == OffsetReset.NONE) {
          throw assigned.partition.outOfRange(assigned.delivered);
        }
        reads.add(new PlannedRead(assigned, from));
        planned += Math.max(1, end - from);
      }
    }
    return reads;
  }

  @Nullable Delivery deliver(
      ActivePoll poll, List<CompletedRead> results, boolean evenIfEmpty, long now) {
    Member member = current(poll);
    var slices = new ArrayList<RecordSlice>();
    var skipped = new ArrayList<Skipped>();
    boolean moved = false;
    for (CompletedRead fetched : results) {
      PlannedRead read = fetched.read();
      RecordSlice slice = fetched.slice();
      if (isStillWanted(read) && slice.nextOffset() > read.position) {
        if (read.fromOffset() > read.position) {
          skipped.add(new Skipped(read.assigned.partition.name, read.position, read.fromOffset()));
        }
        if (slice.count() > 0) {
          slices.add(slice);
        }
        read.assigned.deliver(slice.nextOffset(), slice.count());
        member.unacknowledged.add(read.assigned);
        moved = true;
      }
    }
    boolean mustWarn = member.revokingNotice.isDue() && !member.revoking.isEmpty();
    if (!moved && !mustWarn && !evenIfEmpty) {
      return null;
    }
    end(member, now);
    member.unsent = moved && poll.tentative;
    member.revokingNotice.send();
    boolean rewound = member.rewoundNotice.send();
    boolean reassigned = member.assignmentNotice.send();
    boolean reset = member.resetNotice.send();
    if (moved || mustWarn || rewound || reassigned || reset) {
      member.cursors.advance();
    }
    member.deliveryCursor = moved ? member.cursors.newest() : null;
    return new Delivery(
        slices,
        member.cursors.newest(),
        state.rebalancer.generation,
        rewound,
        reassigned ? GroupDescriber.positions(member) : null,
        GroupDescriber.revoking(member),
        skipped,
        reset ? List.copyOf(member.resets) : List.of(),
        member.options.keyFormat(),
        member.options.valueFormat());
  }

  /** Drops a delivery that never reached the client, unless it has been acknowledged. */
  void redeliver(Member member, String cursor) {
    if (cursor.equals(member.deliveryCursor)) {
      member.dropUnacknowledged();
      state.handover.moveFinished(member);
    }
  }

  /** Ends the member's poll, if it has one, and restarts its session timeout and poll interval. */
  void end(Member member, long now) {
    if (member.poll != null) {
      member.poll = null;
      member.lastRequestAt = now;
      member.lastPollAt = now;
      state.deadlines.review(member);
    }
  }

  /** The partition may have moved, or begun to, while it was being read. */
  private static boolean isStillWanted(PlannedRead read) {
    AssignedPartition assigned = read.assigned;
    return assigned.member.holds(assigned)
        && !assigned.member.revoking.contains(assigned)
        && assigned.delivered == read.position;
  }

  private static Member current(ActivePoll poll) {
    Member member = poll.member;
    if (member.poll != poll) {
      throw member.endedWith != null ? member.endedWith : GroupRefusals.superseded();
    }
    return member;
  }
}
