package dev.sluice.embedded.powerloss;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Queue;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Interleaves the actors on one thread. The writer's and the checkpointer's tasks are held until
 * they are released, and an actor is interrupted by running another on top of it.
 */
final class ActorScheduler {
  private static final int MAX_DEPTH = 5;

  private final Deque<Actor> running = new ArrayDeque<>();
  private final Queue<Runnable> writerTasks = new ArrayDeque<>();
  private final Queue<Runnable> checkpointerTasks = new ArrayDeque<>();
  private Runnable interruption = () -> {};
  private @Nullable Throwable escaped;

  Executor writer() {
    return task -> {
      writerTasks.add(task);
      serveWaiter();
    };
  }

  Executor checkpointer() {
    return checkpointerTasks::add;
  }

  Actor current() {
    return running.isEmpty() ? Actor.CLIENT : running.peek();
  }

  /** Sets what happens wherever an actor can be interrupted. */
  void interruptWith(Runnable action) {
    interruption = action;
  }

  void interrupt() {
    if (current() != Actor.CLIENT && running.size() < MAX_DEPTH) {
      try {
        interruption.run();
      } catch (RuntimeException | AssertionError e) { // Storage would take it for its own failure.
        escaped = escaped == null ? e : escaped;
      }
    }
  }

  /** Throws the first failure of an interruption. */
  void rethrow() {
    if (escaped != null) {
      throw escaped instanceof BrokenPromise violation
          ? violation
          : new BrokenPromise(escaped.toString(), escaped);
    }
  }

  /** Whether the actor can start now: it must not wait for one that it has interrupted. */
  boolean canRun(Actor actor) {
    return switch (actor) {
      case CLIENT -> true;
      case WRITER, CHECKPOINTER -> !running.contains(actor);
      case ADMIN -> !running.contains(Actor.WRITER) && !running.contains(Actor.ADMIN);
      case START_UP, CLEANER, SHUTDOWN -> running.isEmpty();
    };
  }

  /** Runs a caller's action, and the tasks that it waits for. */
  void call(Actor actor, Runnable action) {
    if (actor != Actor.CLIENT) {
      runWriter(); // A writer that is already due would not tell us of the wait.
    }
    runAs(actor, action);
    releaseWriterForWaiter();
  }

  /** The cleaner may come to wait at any time, so the writer is never held while it runs. */
  private void releaseWriterForWaiter() {
    if (running.contains(Actor.CLEANER) || running.contains(Actor.SHUTDOWN)) {
      runWriter();
    }
  }

  void runWriter() {
    while (canRun(Actor.WRITER) && !writerTasks.isEmpty()) {
      runAs(Actor.WRITER, writerTasks.remove());
    }
  }

  void runCheckpointer() {
    if (canRun(Actor.CHECKPOINTER) && !checkpointerTasks.isEmpty()) {
      runAs(Actor.CHECKPOINTER, checkpointerTasks.remove());
      releaseWriterForWaiter();
    }
  }

  void runAll() {
    while (!writerTasks.isEmpty() || !checkpointerTasks.isEmpty()) {
      runWriter();
      runCheckpointer();
    }
  }

  /** The process has ended, and its tasks with it. */
  void clear() {
    writerTasks.clear();
    checkpointerTasks.clear();
    interruption = () -> {};
  }

  private void serveWaiter() {
    switch (current()) {
      case ADMIN -> {
        interrupt(); // Others join the round.
        runWriter();
      }
      case CLEANER, SHUTDOWN -> runAll();
      default -> {}
    }
  }

  private void runAs(Actor actor, Runnable action) {
    running.push(actor);
    try {
      action.run();
    } finally {
      running.pop();
    }
  }
}
