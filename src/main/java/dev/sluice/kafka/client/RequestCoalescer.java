package dev.sluice.kafka.client;

import static java.util.Objects.requireNonNull;

import dev.sluice.engine.Refusals;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Lets lookups that arrive at about the same time share one request to the cluster. Every result
 * comes from a request that was sent after its lookup began, so none is stale. The next request
 * starts at the first result of the current one, or after {@link #MAX_ROUND_MS}, so a key that
 * hangs holds up no other.
 */
public final class RequestCoalescer<K, V> {
  private static final long MAX_ROUND_MS = 50;

  private final Function<Set<K>, Function<K, CompletableFuture<V>>> request;
  private final boolean mayOverlap;

  // Guarded by this.
  private Map<K, CompletableFuture<V>> waiting = new HashMap<>();
  private boolean busy;

  /**
   * {@code request} sends one request for some keys without blocking, and returns each key's
   * future.
   */
  public RequestCoalescer(Function<Set<K>, Function<K, CompletableFuture<V>>> request) {
    this(request, /* mayOverlap= */ true);
  }

  private RequestCoalescer(
      Function<Set<K>, Function<K, CompletableFuture<V>>> request, boolean mayOverlap) {
    this.request = request;
    this.mayOverlap = mayOverlap;
  }

  /** Shares a blocking call that has no key, and whose runs must never overlap. */
  public static Supplier<CompletableFuture<Void>> serial(Runnable call, Executor threads) {
    var runs =
        new RequestCoalescer<Runnable, Void>(
            calls -> same -> CompletableFuture.runAsync(same, threads), /* mayOverlap= */ false);
    return () -> runs.submit(call);
  }

  public CompletableFuture<V> submit(K key) {
    return requireNonNull(submit(List.of(key)).get(key));
  }

  /** The futures are shared, so the caller neither completes nor cancels them. */
  public Map<K, CompletableFuture<V>> submit(Collection<K> keys) {
    var answers = new HashMap<K, CompletableFuture<V>>();
    boolean idle;
    synchronized (this) {
      for (K key : keys) {
        answers.put(key, waiting.computeIfAbsent(key, absent -> new CompletableFuture<>()));
      }
      idle = !busy;
      busy = true;
    }
    if (idle) {
      nextRound();
    }
    return answers;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Each outcome goes to those who asked.
  private void nextRound() {
    Map<K, CompletableFuture<V>> round;
    synchronized (this) {
      busy = !waiting.isEmpty();
      if (!busy) {
        return;
      }
      round = waiting;
      waiting = new HashMap<>();
    }
    var over = new CompletableFuture<Boolean>();
    try {
      Function<K, CompletableFuture<V>> answers = request.apply(round.keySet());
      round.forEach((key, asked) -> pass(answers.apply(key), asked, over));
    } catch (RuntimeException e) {
      Throwable failure = e instanceof RejectedExecutionException ? Refusals.shuttingDown() : e;
      round.values().forEach(asked -> pass(CompletableFuture.failedFuture(failure), asked, over));
    }
    if (mayOverlap) {
      over.completeOnTimeout(false, MAX_ROUND_MS, TimeUnit.MILLISECONDS);
    }
    over.thenRun(this::nextRound);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The stage only passes the outcome on.
  private void pass(
      CompletableFuture<V> answer, CompletableFuture<V> asked, CompletableFuture<Boolean> over) {
    answer.whenComplete(
        (value, failure) -> {
          over.complete(true);
          if (failure == null) {
            asked.complete(value);
          } else {
            asked.completeExceptionally(failure);
          }
        });
  }
}
