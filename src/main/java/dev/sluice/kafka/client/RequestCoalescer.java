package dev.sluice.kafka.client;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/**
 * Lets questions that come at about the same time share one request. Every answer comes from a
 * request that was sent after its question, so none is stale. A key that hangs holds up no other:
 * the next round starts at the first answer, or after a moment without one.
 */
public final class RequestCoalescer<K, V> {
  private static final long MAX_ROUND_MS = 50;

  private final Function<Set<K>, Function<K, CompletableFuture<V>>> request;
  private Map<K, CompletableFuture<V>> waiting = new HashMap<>();
  private boolean busy;

  /** The request must not block. It gives the way from each key to its answer. */
  public RequestCoalescer(Function<Set<K>, Function<K, CompletableFuture<V>>> request) {
    this.request = request;
  }

  public CompletableFuture<V> submit(K key) {
    return requireNonNull(submit(List.of(key)).get(key));
  }

  /** The answers are shared, so the caller neither completes nor cancels them. */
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
      round.values().forEach(asked -> pass(CompletableFuture.failedFuture(e), asked, over));
    }
    over.completeOnTimeout(false, MAX_ROUND_MS, TimeUnit.MILLISECONDS).thenRun(this::nextRound);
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
