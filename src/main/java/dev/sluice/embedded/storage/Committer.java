package dev.sluice.embedded.storage;

import dev.sluice.engine.Producers;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import dev.sluice.journal.Journal;
import dev.sluice.log.Logs;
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
final class Committer {
  private final Platform platform;
  private final Journal journal;
  private final Applier applier;
  private final Logs logs;
  private final Admission admission;
  private final Faults faults;
  private final Checkpoints checkpoints;
  private final Syncs syncs;
  private List<Pending> queue = new ArrayList<>();
  private boolean draining;
  private boolean stirred;
  private boolean closed;
  private @Nullable Synced handedOver; // For the writer alone.

  /** A queued change. The future completes once it has come as far as {@code acks} asks. */
  record Pending(
      Change change,
      Producers.Acks acks,
      Admission.Ticket ticket,
      CompletableFuture<Change> answer) {}

  Committer(
      Platform platform,
      Journal journal,
      Applier applier,
      Logs logs,
      Admission admission,
      Faults faults,
      Checkpoints checkpoints,
      Syncs syncs) {
    this.platform = platform;
    this.journal = journal;
    this.applier = applier;
    this.logs = logs;
    this.admission = admission;
    this.faults = faults;
    this.checkpoints = checkpoints;
    this.syncs = syncs;
  }

  /** Queues a change, which is made under the monitor. If making it throws, nothing is queued. */
  CompletableFuture<Change> enqueue(
      Supplier<Change> maker, Producers.Acks acks, Admission.Ticket ticket) {
    var answer = new CompletableFuture<Change>();
    try {
      synchronized (this) {
        if (closed) {
          throw Refusals.shuttingDown();
        }
        if (!faults.canWrite()) {
          throw faults.refusal();
        }
        Change change = maker.get();
        queue.add(new Pending(change, acks, ticket, answer));
        if (acks == Producers.Acks.NONE) {
          answer.complete(change);
        }
      }
    } catch (SluiceException refusal) {
      admission.cancel(ticket);
      return CompletableFuture.failedFuture(refusal);
    }
    stir();
    return answer;
  }

  /** Has the writer look for work. */
  void stir() {
    synchronized (this) {
      stirred = true;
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
    for (List<Pending> round = nextRound(); round != null; round = nextRound()) {
      if (!faults.canWrite()) {
        finishHandedOver();
        fail(round, faults.refusal());
      } else if (!round.isEmpty()) {
        write(round);
      }
      checkpoints.beginIfDue(handedOver == null && isSettled(), this::stir);
    }
  }

  private synchronized @Nullable List<Pending> nextRound() {
    if (!stirred) {
      draining = false;
      return null;
    }
    stirred = false;
    List<Pending> round = queue;
    queue = new ArrayList<>();
    return round;
  }

  private synchronized boolean isSettled() {
    return !closed || queue.isEmpty();
  }

  private synchronized boolean hasQueued() {
    return !queue.isEmpty();
  }

  private void write(List<Pending> round) {
    var synced = new Synced(round, journal.lastSequence() + 1);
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
    Synced earlier = handedOver;
    handedOver = null;
    return earlier == null || earlier.finish();
  }

  private void journal(List<Pending> round) throws IOException {
    for (Pending pending : round) {
      journal.append(pending.change().encode());
    }
    journal.flush();
    answer(round, Producers.Acks.LEADER);
    syncs.time(journal::sync);
  }

  private static void answer(List<Pending> round, Producers.Acks reached) {
    for (Pending pending : round) {
      if (pending.acks() == reached) {
        pending.answer().complete(pending.change());
      }
    }
  }

  private void fail(List<Pending> round, SluiceException refusal) {
    for (Pending pending : round) {
      admission.cancel(pending.ticket());
      pending.answer().completeExceptionally(refusal);
    }
  }

  /** A round that is durable. The first thread to finish it does the work, and a second waits. */
  private final class Synced {
    private final List<Pending> round;
    private final long firstSequence;
    private boolean begun;
    private boolean applied;

    Synced(List<Pending> round, long firstSequence) {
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
      for (Pending pending : round) {
        applier.apply(sequence++, pending.change());
      }
      logs.publish();
    }
  }
}
