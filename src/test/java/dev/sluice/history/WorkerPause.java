package dev.sluice.history;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;

/** A trap that stops one worker between a poll and its transaction, as a long collection would. */
final class WorkerPause {
  private final CompletableFuture<String> consumer = new CompletableFuture<>();
  private final CountDownLatch woken = new CountDownLatch(1);
  private final CompletableFuture<Integer> status = new CompletableFuture<>();

  /** Holds the first caller until {@link #wake}, and returns whether this caller was held. */
  boolean hold(String consumerId) throws InterruptedException {
    if (!consumer.complete(consumerId)) {
      return false;
    }
    woken.await();
    return true;
  }

  /** The consumer of the worker that was caught. */
  Future<String> consumer() {
    return consumer;
  }

  /** Lets the worker go on. The result is the status that its transaction gets. */
  Future<Integer> wake() {
    woken.countDown();
    return status;
  }

  void answered(int transactionStatus) {
    status.complete(transactionStatus);
  }
}
