package dev.sluice.engine.concurrent;

import dev.sluice.engine.SluiceException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;

/** What {@link CompletableFuture} lacks for working with the engine's results and refusals. */
public final class Futures {
  private Futures() {}

  /** The call's future, which has failed if the call throws. */
  public static <T> CompletableFuture<T> attempt(Supplier<CompletableFuture<T>> call) {
    try {
      return call.get();
    } catch (RuntimeException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  /** Makes a call, and hands its refusal to the fallback, whether it is thrown or comes later. */
  public static <T> CompletableFuture<T> recover(
      Supplier<CompletableFuture<T>> call,
      Function<SluiceException, CompletableFuture<T>> fallback) {
    return attempt(call)
        .exceptionallyCompose(
            failure ->
                causeOf(failure) instanceof SluiceException refusal
                    ? fallback.apply(refusal)
                    : CompletableFuture.failedFuture(failure));
  }

  /** What a stage failed with, without the wrapper that later stages see. */
  public static Throwable causeOf(Throwable failure) {
    Throwable cause = failure.getCause();
    return failure instanceof CompletionException && cause != null ? cause : failure;
  }

  /** The same outcome. If it is still to come, what depends on it runs on the executor. */
  public static <T> CompletableFuture<T> resumeOn(Executor executor, CompletableFuture<T> future) {
    return future.isDone() ? future : future.whenCompleteAsync((value, failure) -> {}, executor);
  }

  /** Has cancelling {@code derived} cancel its source too, and returns {@code derived}. */
  public static <T> CompletableFuture<T> cancelling(
      CompletableFuture<?> source, CompletableFuture<T> derived) {
    var unused = derived.whenComplete((value, failure) -> source.cancel(false));
    return derived;
  }

  /** As {@code thenCompose}, but cancelling the result cancels the second stage too. */
  @SuppressWarnings("FutureReturnValueIgnored") // The second stage's outcome is the result's.
  public static <T, R> CompletableFuture<R> thenWait(
      CompletableFuture<T> first, Function<T, CompletableFuture<R>> second) {
    return flatten(first.thenApply(second));
  }

  /** The outcome of the inner future. Cancelling the result cancels that one, once it exists. */
  static <T> CompletableFuture<T> flatten(CompletableFuture<CompletableFuture<T>> outer) {
    CompletableFuture<T> result = outer.thenCompose(inner -> inner);
    var unused = outer.thenCompose(inner -> cancelling(inner, result));
    return result;
  }
}
