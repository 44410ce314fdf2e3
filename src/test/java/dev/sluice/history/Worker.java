package dev.sluice.history;

import dev.sluice.behaviour.Reply;
import dev.sluice.history.History.Poll;
import dev.sluice.history.Recorder.Stamp;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Moves transfers as the documentation tells a client to. All that it knows lives on its thread's
 * stack, and an interrupt ends it without a word to the server, which cannot tell that from {@code
 * kill -9}: a request under way stays under way.
 */
final class Worker {
  private static final int SESSION_TIMEOUT_MS = 2_000;

  private final String name;
  private final int batchSize;
  private final Gateways http;
  private final Recorder recorder;
  private final Supplier<@Nullable Pause> pauses;

  Worker(
      String name,
      int batchSize,
      Gateways http,
      Recorder recorder,
      Supplier<@Nullable Pause> pauses) {
    this.name = name;
    this.batchSize = batchSize;
    this.http = http;
    this.recorder = recorder;
    this.pauses = pauses;
  }

  /** Works until interrupted. A stray copy of its own request can fence or replace a worker. */
  void run() throws InterruptedException {
    while (true) {
      Stamp stamp = Stamp.opened(http.post("/v1/producers", "{'name':'%s'}", name));
      Reply consumer =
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

  private void moveUntilShutOut(Stamp first, String consumer, String firstCursor)
      throws InterruptedException {
    Stamp stamp = first;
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
      Reply reply = transact(stamp, poll.get());
      if (reply.status() == 200) {
        stamp = stamp.next();
        continue;
      }
      if (Gateways.code(reply).equals("stale-cursor")) {
        reply = http.post("/v1/consumers/" + consumer + "/seek", "{'to':'committed'}");
      }
      if (Recorder.consumerIsGone(reply) || Gateways.code(reply).equals("producer-fenced")) {
        return;
      }
      cursor = reply.expect(200).cursor();
    }
  }

  private Reply transact(Stamp stamp, Poll poll) throws InterruptedException {
    Pause pause = pauses.get();
    boolean held = pause != null && pause.hold(poll.consumer());
    Reply reply = recorder.transact(stamp, poll);
    if (held) {
      pause.answered(reply.status());
    }
    return reply;
  }
}
