package dev.sluice.coordinator;

import dev.sluice.coordinator.machine.StateMachine;
import dev.sluice.coordinator.rows.RowEdits;
import dev.sluice.engine.concurrent.WriteQueueTimeout;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs one {@link StateMachine}, with its lock and its timer. Each call of the machine is a
 * <em>step</em> under the lock. The rows that a step changes are queued before the lock is
 * released, so they are stored in the order decided. The caller waits for them afterwards.
 *
 * <p>A subclass says what the machine's effects mean. The lock guards every field, its own too.
 */
abstract class StateMachineRunner<M extends StateMachine<E>, E> {
  private static final Logger LOG = LoggerFactory.getLogger(StateMachineRunner.class);
  private static final CompletableFuture<Void> DONE = CompletableFuture.completedFuture(null);
  private static final Runnable[] NO_TASKS = {};

  private final PauseAwareClock clock;
  private final CoordinatorWriter writer;
  private final WriteQueueTimeout deadline;
  private final ReentrantLock lock = new ReentrantLock();

  private CompletableFuture<Void> lastWrite = DONE;
  private CompletableFuture<Void> lastBarrier = DONE;
  private CompletableFuture<Void> lastTransaction = DONE;
  private final List<Runnable> afterUnlock = new ArrayList<>();
  private @Nullable ScheduledFuture<?> timer;
  private long timerAt = Long.MAX_VALUE;
  private boolean retired;

  StateMachineRunner(PauseAwareClock clock, CoordinatorWriter writer, WriteQueueTimeout deadline) {
    this.clock = clock;
    this.writer = writer;
    this.deadline = deadline;
  }

  /** A call of the machine at one moment. */
  interface MachineStep<M, T> {
    T take(M machine, long now);

    static <M> MachineStep<M, Boolean> withoutResult(ObjLongConsumer<M> step) {
      return (machine, now) -> {
        step.accept(machine, now);
        return true;
      };
    }
  }

  /**
   * A step's result, and the writes that must be durable before a response shows it.
   *
   * @param seen what the step wrote, or else the last barrier
   * @param all the machine's last write, which completes after all earlier ones
   * @param transaction the last transaction, whose rows must not be seen before its records
   */
  record StepResult<T>(
      T value,
      CompletableFuture<Void> seen,
      CompletableFuture<Void> all,
      CompletableFuture<Void> transaction,
      StateMachineRunner<?, ?> runner) {

    /** For a change. A retry that finds nothing left to write still waits for the first attempt. */
    CompletableFuture<T> onceDurable() {
      CompletableFuture<Void> durable =
          all.isCompletedExceptionally() ? runner.writer.flush() : all;
      return runner.deadline.forChange(durable).thenApply(written -> value);
    }

    /**
     * For a query or a poll, which succeeds after a failed write, unless that was a transaction.
     */
    CompletableFuture<T> onceSettled() {
      CompletableFuture<Void> settled =
          transaction.thenCompose(committed -> seen.exceptionally(failure -> null));
      return runner.deadline.forQuery(settled).thenApply(written -> value);
    }
  }

  abstract M machine();

  /**
   * Carries out one step's effects, of which there may be none. It must not block.
   *
   * @param rows receives what they change in the store
   * @return whether these rows are a barrier: later queries wait for them too, not only changes
   */
  abstract boolean carryOut(List<E> effects, RowEdits rows);

  /** Removes whatever refers to this runner, once its machine is closed. */
  abstract void onRetired();

  /** Takes a step. It returns null, and does nothing, if the runner has retired. */
  final <T> @Nullable StepResult<T> run(MachineStep<M, T> step) {
    return lockIf(() -> true) ? stepAndUnlock(step) : null;
  }

  /** The same for a step that has no result, and whose rows nobody waits for. */
  final void tell(ObjLongConsumer<M> step) {
    run(MachineStep.withoutResult(step));
  }

  /** Takes the lock, and keeps it unless the runner has retired or the condition fails under it. */
  final boolean lockIf(BooleanSupplier condition) {
    lock.lock();
    boolean keep = false;
    try {
      keep = !retired && condition.getAsBoolean();
      return keep;
    } finally {
      if (!keep) {
        lock.unlock();
      }
    }
  }

  /** Follows {@link #lockIf}. The step's effects are carried out even if it refuses. */
  final <T> StepResult<T> stepAndUnlock(MachineStep<M, T> step) {
    try {
      CompletableFuture<Void> before = lastWrite;
      T value;
      try {
        value = step.take(machine(), clock.now());
      } finally {
        finishStep();
      }
      CompletableFuture<Void> seen = lastWrite == before ? lastBarrier : lastWrite;
      return new StepResult<>(value, seen, lastWrite, lastTransaction, this);
    } finally {
      Runnable[] due = afterUnlock.toArray(NO_TASKS);
      afterUnlock.clear();
      lock.unlock();
      for (Runnable task : due) {
        task.run();
      }
    }
  }

  /** Carries out the effects so far, and leaves their rows to a transaction. Under the lock. */
  final RowEdits takeRowsForTransaction() {
    var rows = new RowEdits();
    carryOut(machine().drain(), rows);
    return rows;
  }

  /** Notes the write that has taken those rows. Under the same hold of the lock. */
  final void transactionQueued(CompletableFuture<Void> write) {
    lastWrite = write;
    lastTransaction = write;
  }

  /** Defers a part of {@link #carryOut}, such as waking a request, until the lock is released. */
  final void afterUnlock(Runnable task) {
    afterUnlock.add(task);
  }

  /** Closes the machine, once the step that is under way has ended. What is stored stays. */
  final void retire() {
    lock.lock();
    try {
      retired = true;
      cancelTimer();
      machine().close();
      onRetired();
    } finally {
      lock.unlock();
    }
  }

  private void finishStep() {
    var rows = new RowEdits();
    boolean barrier = carryOut(machine().drain(), rows);
    if (!rows.isEmpty()) {
      lastWrite = writer.submit(rows);
      lastBarrier = barrier ? lastWrite : lastBarrier;
    }
    if (!machine().exists()) {
      retire();
    } else if (machine().nextDeadline() < timerAt) {
      cancelTimer();
      timerAt = machine().nextDeadline();
      timer = clock.schedule(this::onTimer, timerAt - clock.now());
    }
  }

  private void onTimer() {
    try {
      tell(
          (machine, now) -> {
            cancelTimer();
            machine.tick(now);
          });
    } catch (RuntimeException e) {
      LOG.error("The timer of {} failed", this, e);
    }
  }

  private void cancelTimer() {
    if (timer != null) {
      timer.cancel(false);
    }
    timer = null;
    timerAt = Long.MAX_VALUE;
  }
}
