package dev.sluice.engine.concurrent;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Threads for one kind of call that blocks on a disk or a broker. The caller gets a future with a
 * deadline, so calls that hang hold up only others of their kind. No thread is ever interrupted.
 */
public final class WorkerPool implements Executor, AutoCloseable {
  /** Above the number of connections, each of which has one call at a time. */
  private static final int MAX_QUEUED = 100_000;

  private static final long IDLE_SECONDS = 30;

  private final Executor pool;
  private final Duration timeout;

  /** Threads start as they are needed, and end when they are idle. */
  public WorkerPool(String name, int threads, Duration timeout) {
    this(newPool(name, threads), timeout);
  }

  /** For a simulation, which runs the calls itself. */
  public WorkerPool(Executor pool, Duration timeout) {
    this.pool = pool;
    this.timeout = timeout;
  }

  /** Runs a call that changes nothing. */
  public <T extends @Nullable Object> CompletableFuture<T> query(Supplier<T> call) {
    return submit(call, /* changes= */ false);
  }

  /** Runs a call that changes something. At the deadline, its refusal says whether it had begun. */
  public <T extends @Nullable Object> CompletableFuture<T> change(Supplier<T> call) {
    return submit(call, /* changes= */ true);
  }

  /** As {@link #query}, for a call that ends by starting a wait with a deadline of its own. */
  @SuppressWarnings("FutureReturnValueIgnored") // The inner future's outcome is the result's.
  public <T> CompletableFuture<T> startQuery(Supplier<CompletableFuture<T>> call) {
    return Futures.flatten(query(call));
  }

  /** The same for a call that changes something. */
  @SuppressWarnings("FutureReturnValueIgnored")
  public <T> CompletableFuture<T> startChange(Supplier<CompletableFuture<T>> call) {
    return Futures.flatten(change(call));
  }

  /** As {@link #change}, for a call without a result. */
  public CompletableFuture<Void> run(Runnable call) {
    return change(
        () -> {
          call.run();
          return null;
        });
  }

  /** Runs a task with no deadline, or throws a refusal. */
  @Override
  public void execute(Runnable task) {
    pool.execute(task);
  }

  /** Refuses further calls. Those that are queued still run. */
  @Override
  public void close() {
    if (pool instanceof ExecutorService threads) {
      threads.shutdown();
    }
  }

  private <T extends @Nullable Object> CompletableFuture<T> submit(
      Supplier<T> call, boolean changes) {
    // The worker and the deadline race for the call. One that is overdue never runs, and the
    // queue does not keep what it refers to.
    var unclaimed = new AtomicReference<@Nullable Supplier<T>>(call);
    var result = new CompletableFuture<T>();
    pool.execute(() -> complete(result, unclaimed.getAndSet(null)));
    return result
        .orTimeout(timeout.toMillis(), MILLISECONDS)
        .exceptionallyCompose(
            failure -> {
              if (!(failure instanceof TimeoutException)) {
                return CompletableFuture.failedFuture(failure);
              }
              boolean begun = unclaimed.getAndSet(null) == null;
              SluiceException late = Refusals.timedOut(timeout);
              if (changes) {
                throw begun ? late.outcomeUnknown() : late.notWritten();
              }
              throw late;
            });
  }

  private static <T extends @Nullable Object> void complete(
      CompletableFuture<T> result, @Nullable Supplier<T> call) {
    try {
      if (call != null) {
        result.complete(call.get());
      }
    } catch (RuntimeException | Error e) {
      result.completeExceptionally(e);
    }
  }

  private static Executor newPool(String name, int threads) {
    var pool =
        new ThreadPoolExecutor(
            threads,
            threads,
            IDLE_SECONDS,
            SECONDS,
            new LinkedBlockingQueue<>(MAX_QUEUED),
            daemonThreads(name),
            (task, self) -> {
              throw self.isShutdown() ? Refusals.shuttingDown() : tooMany();
            });
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  private static SluiceException tooMany() {
    return ErrorCode.OVERLOADED.because(
        "Too many requests are waiting for the storage. Try again shortly.");
  }

  /** These do not inherit a request thread's class loader, which Tomcat would report as a leak. */
  public static ThreadFactory daemonThreads(String name) {
    return task -> {
      var thread = new Thread(task, "sluice-" + name);
      thread.setContextClassLoader(WorkerPool.class.getClassLoader());
      thread.setDaemon(true);
      return thread;
    };
  }
}
