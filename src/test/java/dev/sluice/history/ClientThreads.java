package dev.sluice.history;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import org.awaitility.Awaitility;
import org.jspecify.annotations.Nullable;

/** The threads of a run. The first to fail ends every wait, so that its error is what shows. */
final class ClientThreads implements AutoCloseable {
  /** Work that an interrupt ends. */
  interface Job {
    void run() throws InterruptedException;
  }

  private static final Duration TIMEOUT = Duration.ofSeconds(90);

  private final List<Thread> threads = new ArrayList<>();
  private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();

  Thread start(String name, Job job) {
    var thread =
        new Thread(
            () -> {
              try {
                job.run();
              } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
              }
            },
            name);
    thread.setUncaughtExceptionHandler((failed, error) -> failure.compareAndSet(null, error));
    threads.add(thread);
    thread.start();
    return thread;
  }

  void kill(Thread thread) {
    thread.interrupt();
    await(thread.getName() + " ends", () -> !thread.isAlive());
  }

  void await(String what, Callable<Boolean> condition) {
    Awaitility.await(what)
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(10))
        .atMost(TIMEOUT)
        .until(() -> failure.get() != null || condition.call());
    if (failure.get() != null) {
      throw new AssertionError("A client failed: " + failure.get(), failure.get());
    }
  }

  <T> T await(String what, Future<T> result) throws InterruptedException, ExecutionException {
    await(what, result::isDone);
    return result.get();
  }

  @Override
  public void close() {
    threads.forEach(Thread::interrupt);
    Awaitility.await().atMost(TIMEOUT).until(() -> threads.stream().noneMatch(Thread::isAlive));
  }
}
