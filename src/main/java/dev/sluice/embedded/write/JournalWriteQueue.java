package dev.sluice.embedded.write;

import dev.sluice.embedded.journal.Journal;
import dev.sluice.embedded.write.WriteAdmission.BufferPermit;
import dev.sluice.engine.Producers.Acks;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Group commit. Callers queue entries. The writer thread takes all that are waiting as one round,
 * journals them with one write and one sync, applies them in order, and completes their futures.
 *
 * <p>If more is queued once a large round is synced, the applier thread applies that round while
 * the writer syncs the next. Rounds are still applied one at a time and in order, and a checkpoint
 * begins only when none is outstanding. A small round is not worth waking the applier, and may be
 * followed by a {@link CommitDelay}.
 *
 * <p>This object's lock guards the queue and the assignment of offsets, so entries are journaled in
 * the order of their offsets. It is never held during I/O.
 */
final class JournalWriteQueue {
  private final OpenDataDirectory data;
  private final Journal journal;
  private final WriteAdmission admission;
  private final DiskFaults faults;
  private final Checkpointer checkpoints;
  private final CommitDelay delay = new CommitDelay();
  private List<QueuedEntry> queue = new ArrayList<>();
  private boolean draining;
  private boolean wakeRequested;
  private boolean closed;
  private @Nullable SyncedRound handedOver; // Only the writer thread uses it.

  /**
   * An entry in the queue. The future completes once it is queued, written or applied, as {@code
   * acks} asks.
   */
  record QueuedEntry(
      JournalEntry entry, Acks acks, BufferPermit permit, CompletableFuture<JournalEntry> result) {}

  JournalWriteQueue(OpenDataDirectory data, WriteAdmission admission, Checkpointer checkpoints) {
    this.data = data;
    this.journal = data.journal();
    this.faults = data.faults();
    this.admission = admission;
    this.checkpoints = checkpoints;
  }

  /** Queues the entry that {@code maker} builds under the lock, unless that throws. */
  CompletableFuture<JournalEntry> enqueue(
      Supplier<JournalEntry> maker, Acks acks, BufferPermit permit) {
    CompletableFuture<JournalEntry> result;
    try {
      synchronized (this) {
        requireWritable();
        result = add(maker.get(), acks, permit);
      }
    } catch (SluiceException refusal) {
      admission.cancel(permit);
      return CompletableFuture.failedFuture(refusal);
    }
    wakeWriter();
    return result;
  }

  /** Refuses if nothing more can be written. The caller holds the lock. */
  void requireWritable() {
    if (closed) {
      throw Refusals.shuttingDown();
    }
    faults.requireWritable();
  }

  /** Queues an entry after {@link #requireWritable}. The caller then calls {@link #wakeWriter}. */
  CompletableFuture<JournalEntry> add(JournalEntry entry, Acks acks, BufferPermit permit) {
    var result = new CompletableFuture<JournalEntry>();
    queue.add(new QueuedEntry(entry, acks, permit, result));
    delay.onQueued(queue.size());
    if (acks == Acks.NONE) {
      result.complete(entry);
    }
    return result;
  }

  /** Makes the writer thread look at the queue, and start a checkpoint if one is due. */
  void wakeWriter() {
    synchronized (this) {
      wakeRequested = true;
      if (draining) {
        return;
      }
      draining = true;
    }
    data.platform().writer().execute(this::drain);
  }

  /** Refuses further entries. Those in the queue are still written. */
  synchronized void close() {
    closed = true;
  }

  private void drain() {
    for (List<QueuedEntry> round = nextRound(); round != null; round = nextRound()) {
      if (!faults.canWrite()) {
        finishHandedOver();
        fail(round, faults.refusal());
      } else if (!round.isEmpty()) {
        write(round);
      }
      if (handedOver == null && mayCheckpoint()) {
        checkpoints.beginIfDue();
      }
    }
  }

  private synchronized @Nullable List<QueuedEntry> nextRound() {
    if (!wakeRequested) {
      draining = false;
      return null;
    }
    wakeRequested = false;
    List<QueuedEntry> round = queue;
    queue = new ArrayList<>();
    return round;
  }

  private synchronized boolean mayCheckpoint() {
    return !closed || queue.isEmpty();
  }

  private synchronized int queued() {
    return queue.size();
  }

  private void write(List<QueuedEntry> round) {
    var synced = new SyncedRound(round, journal.lastSequence() + 1);
    long startBytes = journal.bytesInFile();
    long startNanos = System.nanoTime();
    boolean written = faults.attempt(() -> journal(round));
    long syncedNanos = System.nanoTime();
    boolean large = journal.bytesInFile() - startBytes >= data.platform().largeRoundBytes();
    boolean continues = finishHandedOver();
    if (!written || !continues) {
      fail(round, faults.refusal().outcomeUnknown());
    } else if (large && queued() > 0 && !checkpoints.isDue()) {
      handedOver = synced;
      data.platform().applier().execute(synced::finish);
    } else {
      synced.finish();
      if (!large) {
        delay.await(CommitDelay.nanosAfter(round.size(), syncedNanos - startNanos), this::queued);
      }
    }
  }

  /** Returns whether the round that was handed over, if any, has been applied. */
  private boolean finishHandedOver() {
    SyncedRound earlier = handedOver;
    handedOver = null;
    return earlier == null || earlier.finish();
  }

  private void journal(List<QueuedEntry> round) throws IOException {
    for (QueuedEntry queued : round) {
      journal.append(queued.entry().encode());
    }
    journal.flush();
    complete(round, Acks.LEADER);
    faults.timeSync(journal::sync);
  }

  private static void complete(List<QueuedEntry> round, Acks reached) {
    for (QueuedEntry queued : round) {
      if (queued.acks() == reached) {
        queued.result().complete(queued.entry());
      }
    }
  }

  private void fail(List<QueuedEntry> round, SluiceException refusal) {
    for (QueuedEntry queued : round) {
      admission.cancel(queued.permit());
      queued.result().completeExceptionally(refusal);
    }
  }

  /**
   * A round that is synced. The applier and the writer may both call {@link #finish}: the first
   * does the work, and the second waits for it.
   */
  private final class SyncedRound {
    private final List<QueuedEntry> round;
    private final long firstSequence;
    private boolean begun;
    private boolean applied;

    SyncedRound(List<QueuedEntry> round, long firstSequence) {
      this.round = round;
      this.firstSequence = firstSequence;
    }

    /** Applies the round and completes its futures. Returns whether it could be applied. */
    synchronized boolean finish() {
      if (!begun) {
        begun = true;
        applied = faults.attempt(this::apply);
        if (applied) {
          round.forEach(queued -> admission.journaled(queued.permit()));
          complete(round, Acks.ALL);
        } else {
          fail(round, faults.refusal().outcomeUnknown());
        }
      }
      return applied;
    }

    private void apply() throws IOException {
      long sequence = firstSequence;
      for (QueuedEntry queued : round) {
        queued.entry().apply(sequence++, data.catalog(), data.store());
      }
      data.logs().publish();
    }
  }
}
