package dev.sluice.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.UncheckedIOException;
import java.util.Collections;
import java.util.List;

/**
 * 256 clients at once each send a body of 16 MiB to a server with a heap of 512 MiB. Each must get
 * 200 or 503, and exactly the records of the 200s must be there afterwards.
 */
final class FloodScenario implements BenchScenario {
  private static final String TOPIC = "flood";
  private static final int BODY_BYTES = 16 << 20;
  private static final int RECORDS = 16_000;
  private static final int VALUE_BYTES = 1020;

  @Override
  public String name() {
    return TOPIC;
  }

  @Override
  public void measure(BenchHarness harness) {
    BenchServer server = harness.freshSluice("512m");
    String body = Payloads.body(0, RECORDS, VALUE_BYTES);
    BenchRequest request =
        BenchRequest.post(Payloads.path(TOPIC), body + " ".repeat(BODY_BYTES - body.length()))
            .forReuse();
    int clients = harness.options().size(256, 4);
    harness.repeat(
        run -> {
          server.createTopic(TOPIC, ProduceScenario.PARTITIONS);
          List<Integer> statuses =
              server.profiled(name(), () -> LoadThreads.each(clients, i -> send(server, request)));
          assertThat(server.output()).doesNotContain("OutOfMemoryError");
          assertThat(statuses).isSubsetOf(200, 503).contains(200);
          int written = Collections.frequency(statuses, 200);
          run.record("flood, answered 200", "requests", written);
          run.record("flood, answered 503", "requests", clients - written);
          server.checkHolds(TOPIC, (long) written * RECORDS);
          server.deleteTopic(TOPIC);
        });
  }

  private static int send(BenchServer server, BenchRequest request) {
    try (BenchConnection connection = server.connect()) {
      try {
        connection.send(request);
      } catch (UncheckedIOException refusedEarly) {
        // A server may answer and hang up before the body's end. Its answer must still be there.
      }
      return connection.receive();
    }
  }
}
