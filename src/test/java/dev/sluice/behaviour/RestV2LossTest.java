package dev.sluice.behaviour;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.RestV2TestBase;
import dev.sluice.testkit.client.RestV2Client;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

/** A client of Kafka REST v2 throws answers away, and its connection's reset is all that tells. */
class RestV2LossTest extends RestV2TestBase {
  private static final int RECORDS = 200;
  private static final int STEPS = 60;

  private final List<Socket> open = new ArrayList<>();
  private RestV2Client.TestInstance instance;

  @AfterEach
  void hangUp() throws IOException {
    for (Socket socket : open) {
      socket.close();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"keep-alive", "close"})
  void aDeliveryThatIsClosedUnreadComesAgainAndOneThatIsReadDoesNot(String connection)
      throws IOException {
    http.fill(topic, 0, 0, 10);
    instance = v2.subscribed(group, topic, "");

    dropAnswer(connection, 1000);
    assertThat(readAnswer(poll(connection, 1000), /* thenClose= */ true)).hasSize(10);

    assertThat(instance.values()).isEmpty();
    instance.committed(topic, 0).has("/offsets/0/offset", "10");
  }

  @Test
  void aResetCountsAlsoAfterOtherRequestsHaveSeenNone() throws IOException {
    http.fill(topic, 0, 0, 3);
    instance = v2.subscribed(group, topic, "");
    Socket unread = poll("keep-alive", 1000);
    awaitAnswer(unread);
    instance.get("subscription").expect(200);

    unread.close();

    assertThat(instance.values()).containsExactly(0, 1, 2);
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4})
  @Tag("long")
  void noOffsetIsCommittedPastARecordThatTheClientDidNotReceive(long seed) throws IOException {
    var random = new Random(seed);
    String options = random.nextBoolean() ? "" : MANUAL;
    http.fill(topic, 0, 0, RECORDS);
    instance = v2.subscribed(group, topic, options);
    var received = new BitSet();
    var history = new ArrayList<String>();

    for (int i = 0; i < STEPS; i++) {
      String connection = random.nextBoolean() ? "keep-alive" : "close";
      int maxBytes = 1 + random.nextInt(8);
      ClientStep step = ClientStep.values()[random.nextInt(ClientStep.values().length)];
      history.add(step + " " + connection);
      switch (step) {
        case POLL, POLL_AND_CLOSE ->
            readAnswer(poll(connection, maxBytes), step == ClientStep.POLL_AND_CLOSE)
                .forEach(received::set);
        case POLL_AND_DROP -> dropAnswer(connection, maxBytes);
        case POLL_AND_ABORT -> abort(poll(connection, maxBytes));
        case COMMIT -> assertThat(instance.post("offsets", "").status()).isIn(200, 204);
        case COMMIT_NAMED -> {
          int named = received.nextClearBit(0);
          instance
              .post(
                  "offsets",
                  "{'partitions':[{'topic':'%s','partition':0,'offset':%s}]}",
                  topic,
                  named)
              .expect(204);
        }
        case SEEK_ELSEWHERE ->
            instance
                .post("positions/end", "{'partitions':[{'topic':'%s','partition':1}]}", topic)
                .expect(204);
        case SUBSCRIBE -> instance.subscribe(topic);
        case DESCRIBE -> instance.get("assignments").expect(200);
        case RECREATE -> {
          instance.delete().expect(204);
          instance = v2.subscribed(group, topic, options);
        }
      }
      assertThat(committed())
          .as("seed %s after %s", seed, history)
          .isLessThanOrEqualTo(received.nextClearBit(0));
    }
    assertThat(received.cardinality()).as("the client got on").isGreaterThan(10);
  }

  private enum ClientStep {
    POLL,
    POLL_AND_CLOSE,
    POLL_AND_DROP,
    POLL_AND_ABORT,
    COMMIT,
    COMMIT_NAMED,
    SEEK_ELSEWHERE,
    SUBSCRIBE,
    DESCRIBE,
    RECREATE
  }

  /** Asked natively, since a request to the instance would look at its connection. */
  private int committed() {
    return http.get("/v1/groups/" + group).expect(200).at("/offsets/0/committed").asInt(0);
  }

  private Socket poll(String connection, int maxBytes) throws IOException {
    var socket = new Socket(url.getHost(), url.getPort());
    open.add(socket);
    socket.setSoTimeout(30_000);
    String request =
        "GET %s/records?timeout=0&max_bytes=%s HTTP/1.1\r\nHost: localhost\r\nConnection: %s\r\n\r\n";
    socket
        .getOutputStream()
        .write(request.formatted(instance.path(), maxBytes, connection).getBytes(UTF_8));
    return socket;
  }

  private static void awaitAnswer(Socket socket) {
    eventually()
        .pollInterval(Duration.ofMillis(1))
        .until(() -> socket.getInputStream().available() > 0);
  }

  /**
   * Java ends its output before it closes. If the server has done the same, the connection is over
   * before it can be reset, so there this closes as C does.
   */
  private void dropAnswer(String connection, int maxBytes) throws IOException {
    Socket socket = poll(connection, maxBytes);
    awaitAnswer(socket);
    socket.setSoLinger(connection.equals("close"), 0);
    socket.close();
  }

  /** Resets the connection with the answer half read. */
  private static void abort(Socket socket) throws IOException {
    assertThat(socket.getInputStream().readNBytes(12)).asString(UTF_8).isEqualTo("HTTP/1.1 200");
    socket.setSoLinger(true, 0);
    socket.close();
  }

  private static List<Integer> readAnswer(Socket socket, boolean thenClose) throws IOException {
    var head = new StringBuilder();
    while (head.indexOf("\r\n\r\n") < 0) {
      head.append(new String(socket.getInputStream().readNBytes(1), UTF_8));
    }
    Matcher length = Pattern.compile("(?is)HTTP/1.1 200.*Content-Length: (\\d+).*").matcher(head);
    assertThat(length.matches()).as(head::toString).isTrue();
    byte[] body = socket.getInputStream().readNBytes(Integer.parseInt(length.group(1)));
    if (thenClose) {
      socket.close();
    }
    return JsonMapper.shared()
        .readTree(body)
        .valueStream()
        .map(record -> record.path("value").intValue())
        .toList();
  }
}
