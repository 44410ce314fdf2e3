package dev.sluice.api.http.tomcat;

import static dev.sluice.testkit.client.RawExchange.postHead;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.OnEmbedded;
import dev.sluice.testkit.SharedServerTestBase;
import dev.sluice.testkit.client.TestConsumer;
import dev.sluice.testkit.client.TestJson;
import java.io.IOException;
import java.net.Socket;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Requests that follow each other on a connection without waiting for their responses. */
@OnEmbedded
class ConnectionReuseTest extends SharedServerTestBase {
  private static final String LAST =
      "GET /v1/cluster HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";

  private final String raw = "/v1/topics/" + topic + "/raw";

  @BeforeEach
  void createTheTopic() {
    http.createTopic(topic, 1);
  }

  @ParameterizedTest
  @ValueSource(ints = {5, 7_000, 30_000})
  void whatFollowsAChunkedBodyIsTheNextRequest(int size) throws IOException {
    String first = "a".repeat(size);
    String second = "b".repeat(20_000);

    assertThat(
            statuses(
                chunked(raw, first)
                    + sized(raw, second)
                    + chunked("/v1/nowhere", first)
                    + chunked(raw, first)
                    + LAST,
                false))
        .containsExactly(200, 200, 404, 200, 200);

    assertThat(http.read(topic, 0, "valueFormat=text").strings("records", "value"))
        .containsExactly(first, second, first);
  }

  @Test
  void aChunkedProduceIsAnsweredAfterItsClientHasStoppedSending() throws IOException {
    for (int i = 0; i < 5; i++) {
      assertThat(statuses(chunked(raw, "1"), true)).containsExactly(200);
    }
  }

  @Test
  void aRequestBehindAPollThatWaitsIsKeptWhole() throws IOException {
    TestConsumer consumer = http.consumer("{'group':'%s','topics':['%s']}", group, topic);
    String poll = TestJson.text("{'cursor':'%s','waitMs':2200}", consumer.poll().cursor());
    String value = "b".repeat(20_000);

    assertThat(statuses(sized(consumer.path() + "/poll", poll) + sized(raw, value) + LAST, false))
        .containsExactly(200, 200, 200);

    assertThat(http.read(topic, 0, "valueFormat=text").strings("records", "value"))
        .containsExactly(value);
  }

  private List<Integer> statuses(String requests, boolean thenEnd) throws IOException {
    try (var socket = new Socket(url.getHost(), url.getPort())) {
      socket.setSoTimeout(20_000);
      socket.getOutputStream().write(requests.getBytes(UTF_8));
      if (thenEnd) {
        socket.shutdownOutput();
      }
      String responses = new String(socket.getInputStream().readAllBytes(), UTF_8);
      return Pattern.compile("HTTP/1.1 (\\d+)")
          .matcher(responses)
          .results()
          .map(status -> Integer.valueOf(status.group(1)))
          .toList();
    }
  }

  private static String sized(String path, String body) {
    return postHead(path, "Content-Length: " + body.length()) + body;
  }

  private static String chunked(String path, String body) {
    return postHead(path, "Transfer-Encoding: chunked")
        + "%x\r\n%s\r\n0\r\n\r\n".formatted(body.length(), body);
  }
}
