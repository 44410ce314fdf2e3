package dev.sluice.bench;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** The threads and pauses of a load. */
final class LoadThreads {
  private LoadThreads() {}

  /**
   * Runs a task on each of several threads, and gives their results. The first failure ends all.
   */
  static <T> List<T> each(int threads, IntFunction<T> task) {
    ExecutorService pool = Executors.newFixedThreadPool(threads);
    try {
      var done = new ExecutorCompletionService<T>(pool);
      List<Future<T>> futures =
          IntStream.range(0, threads).mapToObj(i -> done.submit(() -> task.apply(i))).toList();
      for (int i = 0; i < threads; i++) {
        done.take().get();
      }
      var results = new ArrayList<T>();
      for (Future<T> future : futures) {
        results.add(future.get());
      }
      return results;
    } catch (ExecutionException e) {
      throw new IllegalStateException(e.getCause());
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    } finally {
      pool.shutdownNow();
    }
  }

  static void all(int threads, IntConsumer task) {
    each(
        threads,
        i -> {
          task.accept(i);
          return i;
        });
  }

  static long sum(int threads, IntFunction<Long> task) {
    return each(threads, task).stream().mapToLong(Long::longValue).sum();
  }

  static void pause(Duration length) {
    long end = System.nanoTime() + length.toNanos();
    for (long left = length.toNanos(); left > 0; left = end - System.nanoTime()) {
      LockSupport.parkNanos(left);
    }
  }

  /** Is true until this much time has passed. */
  static BooleanSupplier during(Duration length) {
    long end = System.nanoTime() + length.toNanos();
    return () -> System.nanoTime() - end < 0;
  }
}
