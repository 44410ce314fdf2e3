package dev.sluice.ops;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.OnEmbedded;
import dev.sluice.testkit.SharedServerTestBase;
import dev.sluice.testkit.TestServer;
import dev.sluice.testkit.client.MetricsScrape;
import java.io.IOException;
import java.net.Socket;
import org.junit.jupiter.api.Test;

/** What the pool charges. The benchmark's row {@code memory} measures what these really take. */
@OnEmbedded
class MemoryMetricsTest {
  private static final int KIB = 1024;

  @Test
  void aStreamPaysForItsPartitionsAndAnUnfinishedRequestForItsReader() throws IOException {
    try (TestServer server = TestServer.start()) {
      server.client().createTopic("wide", 100);
      try (var stalled = new Socket(server.url().getHost(), server.url().getPort());
          var stream = new Socket(server.url().getHost(), server.url().getPort())) {
        String request = "GET /v1/topics/wide/stream HTTP/1.1\r\nHost: localhost\r\n";
        stalled.getOutputStream().write(request.getBytes(UTF_8));
        awaitBeyondConnections(server, 64 * KIB);
        stream.getOutputStream().write((request + "\r\n").getBytes(UTF_8));
        awaitBeyondConnections(server, (64 + 48 + 25) * KIB);
      }
    }
  }

  private static void awaitBeyondConnections(TestServer server, int bytes) {
    SharedServerTestBase.eventually()
        .untilAsserted(
            () -> {
              MetricsScrape now = MetricsScrape.of(server.client());
              double connections = now.value("sluice_connections") * 14 * KIB;
              assertThat(
                      now.value("sluice_memory_used_bytes")
                          - connections
                          - now.value("sluice_memory_state_bytes"))
                  .isEqualTo(bytes);
            });
  }
}
