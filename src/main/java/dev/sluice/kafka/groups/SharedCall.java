package dev.sluice.kafka.groups;

import dev.sluice.engine.Refusals;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * A call to the cluster that many threads want made. One run serves all who asked before it began,
 * and runs never overlap, so a crowd costs no more than one.
 */
final class SharedCall {
  private final Runnable call;
  private final Executor threads;
  private @Nullable CompletableFuture<Void> next; // Guarded by this, like running.
  private boolean running;

  SharedCall(Runnable call, Executor threads) {
    this.call = call;
    this.threads = threads;
  }

  /** Completes with a run that begins after now. */
  synchronized CompletableFuture<Void> request() {
    if (!running) {
      try {
        threads.execute(this::runWhileWanted);
      } catch (RejectedExecutionException closing) {
        return CompletableFuture.failedFuture(Refusals.shuttingDown());
      }
      running = true;
    }
    if (next == null) {
      next = new CompletableFuture<>();
    }
    return next.copy();
  }

  private void runWhileWanted() {
    for (CompletableFuture<Void> run; (run = take()) != null; ) {
      try {
        call.run();
        run.complete(null);
      } catch (RuntimeException | Error e) {
        run.completeExceptionally(e);
      }
    }
  }

  private synchronized @Nullable CompletableFuture<Void> take() {
    CompletableFuture<Void> run = next;
    next = null;
    running = run != null;
    return run;
  }
}
