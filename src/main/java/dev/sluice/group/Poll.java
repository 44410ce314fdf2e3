package dev.sluice.group;

import dev.sluice.engine.ConsumerOptions;
import dev.sluice.engine.Slice;

/** One poll, from {@link Group#beginPoll} until it is answered, refused or abandoned. */
public final class Poll {
  final Member member;
  boolean tentative;

  Poll(Member member) {
    this.member = member;
  }

  /** Whether its delivery can be acknowledged only after {@link Group#markSent}. */
  public void setTentative(boolean value) {
    tentative = value;
  }

  public ConsumerOptions options() {
    return member.options;
  }

  /** A read that the poll needs. The group is free for others while it is done. */
  public static final class Read {
    final Holding holding;
    final long position;
    private final long fromOffset;

    Read(Holding holding, long fromOffset) {
      this.holding = holding;
      this.position = holding.delivered;
      this.fromOffset = fromOffset;
    }

    public PartitionId partition() {
      return holding.slot.id;
    }

    public long fromOffset() {
      return fromOffset;
    }
  }

  /** A read and what it found. */
  public record Fetched(Read read, Slice slice) {}
}
