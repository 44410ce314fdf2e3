package dev.sluice.embedded.write;

import dev.sluice.embedded.journal.Journal;
import dev.sluice.embedded.log.LogManager;
import dev.sluice.embedded.platform.StoragePlatform;
import dev.sluice.engine.Producers;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Group commit. Callers queue changes; the writer takes all that are waiting as one round, with one
 * write and one sync, applies them in order, and answers.
 *
 * <p>If more is waiting once a round is synced, the applier takes that round over while the writer
 * syncs the next. Rounds are still applied one at a time and in order, and a checkpoint begins only
 * when all are.
 *
 * <p>The monitor guards the queue and the offsets handed out, so a change's place in the journal
 * agrees with its offsets. It is never held during I/O.
 */
final class GroupCommitter {
  private final StoragePlatform platform;
  private final Journal journal;
  private final EntryApplier applier;
  private final LogManager logs;
  private final WriteAdmission admission;
  private final DiskFaults faults;
  private final Checkpointer checkpoints;

  private List<QueuedEntry> queue = new ArrayList<>();
  private boolean draining;
  private boolean wakeRequested;
  private boolean closed;
  private @Nullable SyncedRound handedOver; // For the writer alone.

  /** A queued change. The future completes once it has come as far as {@code acks} asks. */
  record QueuedEntry(
      JournalEntry change,
      Producers.Acks acks,
      WriteAdmission.BufferPermit ticket,
      CompletableFuture<JournalEntry> answer) {}

  GroupCommitter(
      StoragePlatform platform,
      StartupRecovery recovered,
      WriteAdmission admission,
      Checkpointer checkpoints) {
    this.platform = platform;
    this.journal = recovered.journal();
    this.applier = recovered.applier();
    this.logs = recovered.contents().logs();
    this.admission = admission;
    this.faults = recovered.contents().faults();
    this.checkpoints = checkpoints;
  }

  /** Queues a change, which is made under the monitor. If making it throws, nothing is queued. */
  CompletableFuture<JournalEntry> enqueue(
      Supplier<JournalEntry> maker, Producers.Acks acks, WriteAdmission.BufferPermit ticket) {
    var answer = new CompletableFuture<JournalEntry>();
    try {
      synchronized (this) {
        if (closed) {
          throw Refusals.shuttingDown();
        }
        if (!faults.canWrite()) {
          throw faults.refusal();
        }
        JournalEntry change = maker.get();
        queue.add(new QueuedEntry(change, acks, ticket, answer));
        if (acks == Producers.Acks.NONE) {
          answer.complete(change);
        }
      }
    } catch (SluiceException refusal) {
      admission.cancel(ticket);
      return CompletableFuture.failedFuture(refusal);
    }
    wakeWriter();
    return answer;
  }

  /** Has the writer look for work. */
  void wakeWriter() {
    synchronized (this) {
      wakeRequested = true;
      if (draining) {
        return;
      }
      draining = true;
    }
    platform.writer().execute(this::drain);
  }

  /** Refuses further changes. Those in the queue are still written. */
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
      checkpoints.beginIfDue(handedOver == null && isSettled(), this::wakeWriter);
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

  private synchronized boolean isSettled() {
    return !closed || queue.isEmpty();
  }

  private synchronized boolean hasQueued() {
    return !queue.isEmpty();
  }

  private void write(List<QueuedEntry> round) {
    var synced = new SyncedRound(round, journal.lastSequence() + 1);
    boolean written = faults.attempt(() -> journal(round));
    boolean continues = finishHandedOver();
    if (!written || !continues) {
      fail(round, faults.refusal().outcomeUnknown());
    } else if (hasQueued() && !checkpoints.isDue()) {
      handedOver = synced;
      platform.applier().execute(synced::finish);
    } else {
      synced.finish();
    }
  }

  /** Says whether the round that was handed over, if any, has been applied. */
  private boolean finishHandedOver() {
    SyncedRound earlier = handedOver;
    handedOver = null;
    return earlier == null || earlier.finish();
  }

  private void journal(List<QueuedEntry> round) throws IOException {
    for (QueuedEntry pending : round) {
      journal.append(pending.change().encode());
    }
    journal.flush();
    answer(round, Producers.Acks.LEADER);
    faults.timeSync(journal::sync);
  }

  private static void answer(List<QueuedEntry> round, Producers.Acks reached) {
    for (QueuedEntry pending : round) {
      if (pending.acks() == reached) {
        pending.answer().complete(pending.change());
      }
    }
  }

  private void fail(List<QueuedEntry> round, SluiceException refusal) {
    for (QueuedEntry pending : round) {
      admission.cancel(pending.ticket());
      pending.answer().completeExceptionally(refusal);
    }
  }

  /** A round that is durable. The first thread to finish it does the work, and a second waits. */
  private final class SyncedRound {
    private final List<QueuedEntry> round;
    private final long firstSequence;
    private boolean begun;
    private boolean applied;

    SyncedRound(List<QueuedEntry> round, long firstSequence) {
      this.round = round;
      this.firstSequence = firstSequence;
    }

    /** Applies and answers the round, and says whether it could be applied. */
    synchronized boolean finish() {
      if (!begun) {
        begun = true;
        applied = faults.attempt(this::apply);
        if (applied) {
          round.forEach(pending -> admission.journaled(pending.ticket()));
          answer(round, Producers.Acks.ALL);
        } else {
          fail(round, faults.refusal().outcomeUnknown());
        }
      }
      return applied;
    }

    private void apply() throws IOException {
      long sequence = firstSequence;
      for (QueuedEntry pending : round) {
        applier.apply(sequence++, pending.change());
      }
      logs.publish();
    }
  }
}
