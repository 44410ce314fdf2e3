package dev.sluice.ops;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.embedded.tools.OfflineDataDirectory;
import dev.sluice.testkit.OtlpReceiver;
import dev.sluice.testkit.client.MetricsScrape;
import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.client.TestResponse;
import dev.sluice.testkit.process.ServerProcess;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.json.JsonMapper;

/** The jar as an operator runs it. A start is slow, so the second one has logs and tracing on. */
@Timeout(300)
class OperationsIT {
  private static final Duration PATIENCE = Duration.ofMinutes(1);
  private static final int POLLS = 20;
  private static final String TRACE = "4bf92f3577b34da6a3ce929d0e0e4736";

  private final AtomicInteger next = new AtomicInteger();
  private final Set<Integer> acknowledged = ConcurrentHashMap.newKeySet();
  private final OtlpReceiver receiver = new OtlpReceiver();

  @AfterEach
  void stopTheReceiver() {
    receiver.close();
  }

  @Test
  void aSigtermUnderLoadLosesNothingAndTheNextRunLogsJsonAndIsTraced(@TempDir Path folder)
      throws IOException {
    String otlp = receiver.url();
    try (var server = new ServerProcess(folder)) {
      stopUnderLoad(server.variable("OTEL_EXPORTER_OTLP_ENDPOINT", otlp).start());
      assertThat(server.output()).doesNotContain("WARN", "ERROR", "Exception");
      // It refuses a directory whose journal has more than its last checkpoint.
      OfflineDataDirectory.open(folder.resolve("data")).close();
      assertThat(receiver.exported()).as("what is exported unasked").isEmpty();

      server.settings(
          "logging.structured.format.console=ecs",
          "sluice.metrics.enabled=false",
          "sluice.tracing.endpoint=" + otlp + "/v1/traces",
          "sluice.tracing.sample-rate=0");
      TestClient http = server.start().client();
      var read = http.request("/v1/topics/load/partitions/0/records?maxRecords=100000");
      TestResponse all =
          http.send(read.header("traceparent", "00-" + TRACE + "-00f067aa0ba902b7-01"));
      assertThat(Set.copyOf(all.values())).containsAll(acknowledged).hasSameSizeAs(all.values());
      http.get("/actuator/prometheus").expect(404);
      server.stop();

      assertThat(server.output().lines().map(JsonMapper.shared()::readTree))
          .singleElement()
          .satisfies(line -> assertThat(line.get("message").stringValue()).contains("listening"));
      assertThat(receiver.exported())
          .startsWith("/v1/traces ")
          .contains(OtlpReceiver.id(TRACE))
          .contains("/v1/topics/{topic}/partitions/{partition}/records")
          .doesNotContain("/actuator/prometheus");
    }
  }

  private void stopUnderLoad(ServerProcess server) throws IOException {
    TestClient http = server.client();
    http.createTopic("load", 1);
    http.createTopic("quiet", 1);
    List<CompletableFuture<TestResponse>> polls =
        IntStream.range(0, POLLS)
            .mapToObj(i -> http.consumer("{'topics':['quiet']}").pollWith("'waitMs':60000"))
            .toList();
    try (InputStream stream =
        server.url().resolve("/v1/topics/quiet/stream").toURL().openStream()) {
      await()
          .atMost(PATIENCE)
          .until(() -> MetricsScrape.of(http).value("sluice_waiting_requests") == POLLS + 1);
      List<CompletableFuture<Void>> writers =
          Stream.of("0", "1", "all", "all")
              .map(
                  acks ->
                      CompletableFuture.runAsync(
                          () -> write(http, acks), task -> new Thread(task).start()))
              .toList();
      await().atMost(PATIENCE).until(() -> acknowledged.size() > 500);
      assertThat(writers).noneMatch(CompletableFuture::isDone);

      server.stop();

      polls.forEach(poll -> poll.join().refused(503, "engine-unavailable").saying("shutting down"));
      assertThat(new String(stream.readAllBytes(), UTF_8)).contains("shutting down");
      writers.forEach(writer -> writer.exceptionally(gone -> null).join());
    }
  }

  /** Writes until a request is refused or fails. */
  private void write(TestClient http, String acks) {
    while (true) {
      int value = next.incrementAndGet();
      TestResponse reply =
          http.post("/v1/topics/load/records?acks=" + acks, "{'records':[{'value':%s}]}", value);
      if (reply.status() / 100 != 2) {
        return;
      }
      acknowledged.add(value);
    }
  }
}
