package dev.sluice.api.http.tomcat;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.OnEmbedded;
import dev.sluice.testkit.SharedServerTestBase;
import dev.sluice.testkit.TestServer;
import dev.sluice.testkit.client.MetricsScrape;
import dev.sluice.testkit.client.RawExchange;
import dev.sluice.testkit.client.TestClient;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A client that is never silent for long, and yet too slow, is cut off. No engine has a part. */
@OnEmbedded
@Timeout(60)
class SlowClientsTest {
  private static final int DRIBBLE_MS = 100;
  private static final int DRIBBLES = 300;
  private static final int MEGABYTE = 1_000_000;
  private static final String READ =
      "GET /v1/topics/big/partitions/0/records?valueFormat=text HTTP/1.1\r\nHost: localhost\r\n\r\n";

  private static TestServer server;
  private static TestClient http;

  @BeforeAll
  static void start() {
    server =
        TestServer.start(
            "sluice.connections.stall-timeout=1s",
            "sluice.connections.idle-timeout=3s",
            "sluice.connections.min-rate=1GB");
    http = server.client();
    SharedServerTestBase.eventually()
        .until(() -> http.post("/v1/topics", "{'name':'big'}").status() == 409);
    byte[] value = "x".repeat(MEGABYTE).getBytes(UTF_8);
    SharedServerTestBase.eventually()
        .untilAsserted(() -> http.postBytes("/v1/topics/big/raw", value).expect(200));
  }

  @AfterAll
  static void stop() {
    try (TestServer closing = server) {
      SharedServerTestBase.eventually()
          .untilAsserted(
              () -> {
                MetricsScrape now = MetricsScrape.of(closing.client());
                assertThat(
                        now.value("sluice_memory_used_bytes")
                            - now.value("sluice_memory_state_bytes"))
                    .as("the memory of all but the open connections is back")
                    .isEqualTo(now.value("sluice_connections") * 14 * 1024);
              });
    }
  }

  @Test
  void dribbledHeadersEndTheConnection() throws IOException {
    try (Socket socket = open("GET /v1/topics HTTP/1.1\r\nHost: localhost\r\nX-Slow: ")) {
      assertThat(dribble(socket)).doesNotContain("HTTP/1.1 200");
    }
  }

  @Test
  void aDribbledBodyIsRefusedAndNothingIsWritten() throws IOException {
    var before = http.highWatermarks("big");
    try (Socket socket =
        open(
            "POST /v1/topics/big/raw HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999\r\n\r\n")) {
      assertThat(dribble(socket)).doesNotContain("HTTP/1.1 200");
    }
    assertThat(http.highWatermarks("big")).isEqualTo(before);
  }

  @Test
  void aBodyThatStopsIsRefusedWithTheReason() {
    RawExchange refusal =
        RawExchange.send(server.url(), "POST /v1/topics/big/raw HTTP/1.1", "Content-Length: 9");

    assertThat(refusal.refused(400, "invalid-request").toString())
        .contains("not-written", "sluice.connections");
  }

  @Test
  void answersThatAreReadTooSlowlyAreCutShort() throws IOException {
    var received = new AtomicLong();
    try (Socket socket = open(READ.repeat(50))) {
      SharedServerTestBase.eventually()
          .pollInterval(Duration.ofMillis(50))
          .atMost(Duration.ofSeconds(50))
          .until(
              () -> {
                try {
                  int bytes = socket.getInputStream().readNBytes(MEGABYTE / 4).length;
                  received.addAndGet(bytes);
                  return bytes == 0;
                } catch (SocketException reset) {
                  return true;
                }
              });
    }
    assertThat(received.get()).isLessThan(50L * MEGABYTE);
  }

  @Test
  void aWaitIsNotAStallAndAnIdleConnectionEndsOnlyAfterIt() throws IOException {
    String wait =
        READ.replace("?", "?offset=" + http.highWatermarks("big").get(0) + "&waitMs=4000&");
    try (Socket socket = open(wait)) {
      assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
          .startsWith("HTTP/1.1 200")
          .contains("\"records\":[]");
    }
  }

  private static Socket open(String sent) throws IOException {
    Socket socket = RawExchange.connect(server.url(), 64 * 1024, 30_000);
    socket.getOutputStream().write(sent.getBytes(UTF_8));
    return socket;
  }

  /** Sends a byte now and then until the server hangs up, and returns what it said. */
  private static String dribble(Socket socket) throws IOException {
    socket.setSoTimeout(DRIBBLE_MS);
    var answer = new ByteArrayOutputStream();
    for (int i = 0; i < DRIBBLES; i++) {
      try {
        socket.getOutputStream().write('x');
        socket.getInputStream().transferTo(answer);
        return answer.toString(UTF_8);
      } catch (SocketTimeoutException stillOpen) {
        // That was the pause.
      } catch (SocketException reset) {
        return answer.toString(UTF_8);
      }
    }
    throw new AssertionError("The server is still waiting");
  }
}
