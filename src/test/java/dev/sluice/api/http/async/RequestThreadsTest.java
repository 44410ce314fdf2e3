package dev.sluice.api.http.async;

import static dev.sluice.testkit.client.RawExchange.postHead;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.OnEmbedded;
import dev.sluice.testkit.SharedServerTestBase;
import dev.sluice.testkit.TestServer;
import dev.sluice.testkit.client.MetricsScrape;
import dev.sluice.testkit.client.RawExchange;
import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.client.TestConsumer;
import dev.sluice.testkit.client.TestJson;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** More slow clients than request threads, of each kind. The others are served all the same. */
@OnEmbedded
@Timeout(60)
class RequestThreadsTest {
  private static final int THREADS = 4;
  private static final int CLIENTS = 3 * THREADS;
  private static final int MEGABYTE = 1_000_000;
  private static final String READ =
      "GET /v1/topics/big/partitions/0/records?maxBytes=8000000 HTTP/1.1\r\nHost: localhost\r\n\r\n";

  private static TestServer server;
  private static TestClient http;

  private final String topic = SharedServerTestBase.unique("slow");
  private final List<Socket> sockets = new ArrayList<>();

  @BeforeAll
  static void start() {
    server =
        TestServer.start(
            "server.tomcat.threads.max=" + THREADS,
            "server.tomcat.threads.min-spare=1",
            "sluice.connections.stall-timeout=2m");
    http = server.client();
    http.createTopic("big", 1);
    for (int i = 0; i < 7; i++) {
      http.produce("big", "{'value':'%s'}", "x".repeat(MEGABYTE)).expect(200);
    }
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @BeforeEach
  void createTheTopic() {
    http.createTopic(topic, 1);
  }

  @AfterEach
  void hangUpAndSeeTheMemoryComeBack() throws IOException {
    for (Socket socket : sockets) {
      socket.close();
    }
    SharedServerTestBase.eventually()
        .untilAsserted(
            () ->
                MetricsScrape.of(http)
                    .has(0, "sluice_pending_requests")
                    .has(0, "sluice_waiting_requests"));
    SharedServerTestBase.eventually()
        .until(() -> MetricsScrape.of(http).value("sluice_memory_used_bytes") < MEGABYTE / 2);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void uploadsThatPauseDelayNobodyAndAreWrittenOnceTheyEnd(boolean chunked) throws IOException {
    String half = "x".repeat(20_000);
    String chunk = chunked ? Integer.toHexString(half.length()) + "\r\n" + half + "\r\n" : half;
    String framing = chunked ? "Transfer-Encoding: chunked" : "Content-Length: 40000";
    connectAll(postHead("/v1/topics/" + topic + "/raw", framing) + chunk);

    assertOthersAreServed();

    for (Socket socket : sockets) {
      send(socket, chunk + (chunked ? "0\r\n\r\n" : ""));
      assertThat(status(socket)).isEqualTo(200);
    }
    assertThat(http.read(topic, 0, "valueFormat=text").strings("records", "value"))
        .hasSize(CLIENTS)
        .containsOnly(half + half);
  }

  @ParameterizedTest
  @CsvSource({"/v1/nowhere, 404", "/actuator/health/liveness, 405", "/v1/topics/a/raw?acks=7, 400"})
  void theRestOfARefusedBodyIsAwaitedWithoutAThread(String path, int refusal) throws IOException {
    connectAll(postHead(path, "Content-Length: 9") + "1234");
    for (Socket socket : sockets) {
      assertThat(status(socket)).isEqualTo(refusal);
    }

    assertOthersAreServed();
  }

  @Test
  void aConnectionServesItsNextRequestAfterARefusedBodyThatCameLate() throws IOException {
    Socket socket = connect(postHead("/v1/nowhere", "Content-Length: 9") + "1234");
    assertThat(status(socket)).isEqualTo(404);

    send(
        socket, "56789GET /v1/topics/big HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n");

    assertThat(socket.getInputStream().readAllBytes()).asString(UTF_8).contains("HTTP/1.1 200");
  }

  @Test
  void readersThatPauseDelayNobodyAndGetTheirWholeAnswers() throws IOException {
    connectAll(READ.replace("\r\n\r\n", "\r\nConnection: close\r\n\r\n"));
    for (Socket socket : sockets) {
      assertThat(status(socket)).isEqualTo(200);
    }

    assertOthersAreServed();

    for (Socket socket : sockets) {
      String rest = new String(socket.getInputStream().readAllBytes(), UTF_8);
      assertThat(rest.chars().filter(c -> c == 'x').count()).isGreaterThan(7L * MEGABYTE);
      assertThat(rest.substring(rest.length() - 50)).contains("\"highWatermark\":7}");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {READ, "GET /swagger-ui/swagger-ui-bundle.js HTTP/1.1\r\nHost: localhost\r\n\r\n"})
  void pipelinedRequestsWaitUntilTheAnswersBeforeThemAreRead(String request) throws IOException {
    assertThat(status(connect(request.repeat(50)))).isEqualTo(200);

    SharedServerTestBase.eventually()
        .until(() -> MetricsScrape.of(http).value("sluice_memory_used_bytes") > 200_000);
    SharedServerTestBase.eventually()
        .during(Duration.ofMillis(500))
        .until(() -> MetricsScrape.of(http).value("sluice_memory_used_bytes") < 16 * MEGABYTE);
  }

  @Test
  void aPollOrAReadWhoseClientHasGoneEnds() throws IOException {
    TestConsumer consumer = http.consumer("{'group':'%s','topics':['%s']}", topic, topic);
    String body = TestJson.text("{'cursor':'%s','waitMs':60000}", consumer.poll().cursor());
    connect(postHead(consumer.path() + "/poll", "Content-Length: " + body.length()) + body);
    connect(
        "GET /v1/topics/%s/partitions/0/records?waitMs=60000 HTTP/1.1\r\nHost: localhost\r\n\r\n"
            .formatted(topic));
    SharedServerTestBase.eventually()
        .until(() -> MetricsScrape.of(http).value("sluice_waiting_requests") == 2);

    for (Socket socket : sockets) {
      socket.close();
    }

    SharedServerTestBase.eventually()
        .until(() -> MetricsScrape.of(http).value("sluice_waiting_requests") == 0);
  }

  private void assertOthersAreServed() {
    SharedServerTestBase.promptly(http.sendAsync(http.request("/actuator/health/liveness")))
        .expect(200);
    SharedServerTestBase.promptly(
            http.sendAsync(http.request("/v1/topics/big/partitions/0/records")))
        .expect(200);
  }

  private void connectAll(String sent) throws IOException {
    for (int i = 0; i < CLIENTS; i++) {
      connect(sent);
    }
  }

  private Socket connect(String sent) throws IOException {
    Socket socket = RawExchange.connect(server.url(), 64 * 1024, 10_000);
    sockets.add(socket);
    send(socket, sent);
    return socket;
  }

  private static void send(Socket socket, String text) throws IOException {
    socket.getOutputStream().write(text.getBytes(UTF_8));
  }

  private static int status(Socket socket) throws IOException {
    return Integer.parseInt(new String(socket.getInputStream().readNBytes(12), UTF_8).substring(9));
  }
}
