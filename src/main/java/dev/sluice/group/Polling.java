package dev.sluice.group;

import static java.util.Objects.requireNonNull;

import dev.sluice.engine.ConsumerOptions.OffsetReset;
import dev.sluice.engine.Consumers.Delivery;
import dev.sluice.engine.Consumers.Skipped;
import dev.sluice.engine.Slice;
import dev.sluice.group.Poll.Fetched;
import dev.sluice.group.Poll.Read;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The steps of a poll: judge the cursor, plan the reads, and deliver what they found. */
final class Polling {
  private final Parts parts;

  Polling(Parts parts) {
    this.parts = parts;
  }

  Poll begin(Member member, @Nullable String cursor, long now) {
    member.requireInterest();
    if (!member.tryAcknowledge(cursor)) {
      member.stepBackTo(requireNonNull(cursor));
    }
    if (member.options.autoCommit()
        && now - member.lastAutoCommitAt >= member.options.autoCommitIntervalMs()) {
      member.lastAutoCommitAt = now;
      parts.ledger.commitAcknowledged(member);
    }
    parts.outbox.wake(member);
    var poll = new Poll(member);
    member.poll = poll;
    parts.handover.moveFinishedOrOverdue(member, now);
    parts.deadlines.review(member);
    return poll;
  }

  List<Read> plan(Poll poll, int maxRecords, Set<PartitionId> unreadable) {
    Member member = current(poll);
    member.requireInterest();
    if (!member.unplaced.isEmpty()) {
      Slot slot = member.unplaced.iterator().next().slot;
      Long offset = parts.ledger.outOfRange(slot);
      throw offset == null ? GroupRefusals.noCommittedOffset(slot.name) : slot.outOfRange(offset);
    }
    var reads = new ArrayList<Read>();
    long planned = 0;
    for (var turns = member.ready.iterator(); turns.hasNext() && planned < maxRecords; ) {
      Holding holding = turns.next();
      long end = holding.slot.highWatermark();
      if (holding.delivered >= end || member.revoking.contains(holding)) {
        turns.remove();
      } else if (!unreadable.contains(holding.slot.id)) {
        long from = Math.max(holding.delivered, holding.slot.logStartOffset());
        if (from > holding.delivered && member.options.autoOffsetReset() == OffsetReset.NONE) {
          throw holding.slot.outOfRange(holding.delivered);
        }
        reads.add(new Read(holding, from));
        planned += Math.max(1, end - from);
      }
    }
    return reads;
  }

  @Nullable Delivery deliver(Poll poll, List<Fetched> results, boolean evenIfEmpty, long now) {
    Member member = current(poll);
    var slices = new ArrayList<Slice>();
    var skipped = new ArrayList<Skipped>();
    boolean moved = false;
    for (Fetched fetched : results) {
      Read read = fetched.read();
      Slice slice = fetched.slice();
      if (isStillWanted(read) && slice.nextOffset() > read.position) {
        if (read.fromOffset() > read.position) {
          skipped.add(new Skipped(read.holding.slot.name, read.position, read.fromOffset()));
        }
        if (slice.count() > 0) {
          slices.add(slice);
        }
        read.holding.deliver(slice.nextOffset(), slice.count());
        member.unacknowledged.add(read.holding);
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
        parts.rebalancer.generation,
        rewound,
        reassigned ? Views.positions(member) : null,
        Views.revoking(member),
        skipped,
        reset ? List.copyOf(member.resets) : List.of(),
        member.options.keyFormat(),
        member.options.valueFormat());
  }

  /** Drops a delivery that never reached the client, unless it has been acknowledged. */
  void takeBack(Member member, String cursor) {
    if (cursor.equals(member.deliveryCursor)) {
      member.dropUnacknowledged();
      parts.handover.moveFinished(member);
    }
  }

  /** Ends the member's poll, if it has one, and starts both its clocks. */
  void end(Member member, long now) {
    if (member.poll != null) {
      member.poll = null;
      member.lastRequestAt = now;
      member.lastPollAt = now;
      parts.deadlines.review(member);
    }
  }

  /** The partition may have moved, or begun to, while it was being read. */
  private static boolean isStillWanted(Read read) {
    Holding holding = read.holding;
    return holding.member.holds(holding)
        && !holding.member.revoking.contains(holding)
        && holding.delivered == read.position;
  }

  private static Member current(Poll poll) {
    Member member = poll.member;
    if (member.poll != poll) {
      throw member.farewell != null ? member.farewell : GroupRefusals.superseded();
    }
    return member;
  }
}
