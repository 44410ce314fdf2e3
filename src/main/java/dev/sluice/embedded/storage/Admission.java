package dev.sluice.embedded.storage;

import dev.sluice.embedded.EmbeddedOptions;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Producers;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Back-pressure on produce. Records need room on the disk, in the queue before the journal, and in
 * the journal itself, which only a checkpoint frees. The last bounds the time that recovery takes.
 */
final class Admission {
  /** The journal holds at most this many checkpoints' worth of records. */
  private static final int JOURNAL_CHECKPOINTS = 4;

  /** About what a queued record takes beside its body. */
  private static final int RECORD_OVERHEAD_BYTES = 24;

  private final Faults faults;
  private final FreeSpace space;
  private final Duration maxBlock;
  private final ByteBudget queue;
  private final ByteBudget journal;
  private final AtomicInteger journaledUnits = new AtomicInteger();

  /** Room that was claimed for one change. */
  record Ticket(int queueUnits, int journalUnits) {
    static final Ticket NONE = new Ticket(0, 0);
  }

  Admission(EmbeddedOptions options, Faults faults, FreeSpace space) {
    this.faults = faults;
    this.space = space;
    this.maxBlock = options.maxBlock();
    this.queue = new ByteBudget(options.bufferBytes());
    this.journal = new ByteBudget(JOURNAL_CHECKPOINTS * options.checkpointBytes());
  }

  /** Waits for room, for a bounded time. */
  Ticket admit(List<Producers.Write> writes, Runnable requestCheckpoint) {
    long bytes = 0;
    for (Producers.Write write : writes) {
      bytes += write.records().bodyBytes() + (long) RECORD_OVERHEAD_BYTES * write.records().count();
    }
    if (!faults.canWrite()) {
      throw faults.refusal();
    }
    space.claim(bytes);
    long deadline = System.nanoTime() + maxBlock.toNanos();
    int journalUnits = journal.claim(bytes, deadline, requestCheckpoint);
    int queueUnits = journalUnits == 0 ? 0 : queue.claim(bytes, deadline, () -> {});
    if (queueUnits == 0) {
      journal.release(journalUnits);
      throw ErrorCode.OVERLOADED.because(
          "The disk is not keeping up: the write buffer stayed full for %s ms. Send more slowly, and try again."
              .formatted(maxBlock.toMillis()));
    }
    return new Ticket(queueUnits, journalUnits);
  }

  /** The change was not queued after all. */
  void cancel(Ticket ticket) {
    queue.release(ticket.queueUnits());
    journal.release(ticket.journalUnits());
  }

  /** The change has left the queue for the journal. */
  void journaled(Ticket ticket) {
    queue.release(ticket.queueUnits());
    journaledUnits.addAndGet(ticket.journalUnits());
  }

  /** Whether a produce is waiting for room that only a checkpoint can free. */
  boolean needsCheckpoint() {
    return journal.hasWaiters() && journaledUnits.get() > 0;
  }

  /** A checkpoint begins. Running the result frees the room of what it covers. */
  Runnable coverJournal() {
    int units = journaledUnits.getAndSet(0);
    return () -> journal.release(units);
  }
}
