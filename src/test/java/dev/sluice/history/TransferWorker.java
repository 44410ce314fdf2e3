package dev.sluice.history;

import dev.sluice.history.History.Poll;
import dev.sluice.history.HistoryRecorder.ProducerPosition;
import dev.sluice.testkit.client.TestResponse;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Moves transfers as the documentation tells a client to. All that it knows lives on its thread's
 * stack, and an interrupt ends it without a word to the server, which cannot tell that from {@code
 * kill -9}: a request under way stays under way.
 */
final class TransferWorker {
  private static final int SESSION_TIMEOUT_MS = 2_000;

  private final String name;
  private final int batchSize;
  private final RetryingClient http;
  private final HistoryRecorder recorder;
  private final Supplier<@Nullable WorkerPause> pauses;

  TransferWorker(
      String name,
      int batchSize,
      RetryingClient http,
      HistoryRecorder recorder,
      Supplier<@Nullable WorkerPause> pauses) {
    this.name = name;
    this.batchSize = batchSize;
    this.http = http;
    this.recorder = recorder;
    this.pauses = pauses;
  }

  /** Works until interrupted. A stray copy of its own request can fence or replace a worker. */
  void run() throws InterruptedException {
    while (true) {
      ProducerPosition stamp =
          ProducerPosition.opened(http.post("/v1/producers", "{'name':'%s'}", name));
      TestResponse consumer =
          http.post(
                  "/v1/consumers",
                  "{'group':'%s','name':'%s','topics':['%s'],'sessionTimeoutMs':%s,"
                      + "'handoverTimeoutMs':500}",
                  Transfers.GROUP,
                  name,
                  Transfers.INPUT,
                  SESSION_TIMEOUT_MS)
              .expect(201);
      moveUntilShutOut(stamp, consumer.at("/id").asString(), consumer.cursor());
    }
  }

  private void moveUntilShutOut(ProducerPosition first, String consumer, String firstCursor)
      throws InterruptedException {
    ProducerPosition stamp = first;
    String cursor = firstCursor;
    while (true) {
      Optional<Poll> poll = recorder.poll(consumer, cursor, batchSize);
      if (poll.isEmpty()) {
        return;
      }
      cursor = poll.get().cursor();
      if (poll.get().entries().isEmpty()) {
        continue;
      }
      TestResponse reply = transact(stamp, poll.get());
      if (reply.status() == 200) {
        stamp = stamp.next();
        continue;
      }
      if (RetryingClient.code(reply).equals("stale-cursor")) {
        reply = http.post("/v1/consumers/" + consumer + "/seek", "{'to':'committed'}");
      }
      if (HistoryRecorder.consumerIsGone(reply)
          || RetryingClient.code(reply).equals("producer-fenced")) {
        return;
      }
      cursor = reply.expect(200).cursor();
    }
  }

  private TestResponse transact(ProducerPosition stamp, Poll poll) throws InterruptedException {
    WorkerPause pause = pauses.get();
    boolean held = pause != null && pause.hold(poll.consumer());
    TestResponse reply = recorder.transact(stamp, poll);
    if (held) {
      pause.answered(reply.status());
    }
    return reply;
  }
}
