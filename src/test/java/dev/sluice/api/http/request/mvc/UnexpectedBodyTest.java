package dev.sluice.api.http.request.mvc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.ConsumerTestBase;
import dev.sluice.testkit.client.TestConsumer;
import dev.sluice.testkit.client.TestJson;
import dev.sluice.testkit.client.TestResponse;
import java.net.http.HttpRequest.BodyPublishers;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A route that takes no body refuses one, as it would any other option that it cannot honour. */
class UnexpectedBodyTest extends ConsumerTestBase {
  @Test
  void aDeleteWithOptionsInItsBodyDeletesNothing() {
    topicWith(1, 1);

    send("DELETE", "/v1/topics/" + topic, "{'dryRun':true}")
        .refused(400, "invalid-request")
        .saying("takes no body", "dryRun");

    assertThat(http.highWatermarks(topic)).containsExactly(1);
  }

  @Test
  void aCursorInTheBodyOfALeaveIsPointedToTheQuery() {
    topicWith(1, 1);
    TestConsumer consumer = member("'autoCommit':true");
    consumer.poll();

    send("DELETE", consumer.path(), "{'cursor':'" + consumer.cursor() + "'}")
        .refused(400, "invalid-request")
        .saying("query parameters: cursor");

    assertThat(memberIds()).containsExactly(consumer.id());
  }

  @Test
  void aReadAndAHeartbeatRefuseFieldsToo() {
    topicWith(1, 1);

    send("GET", "/v1/topics/" + topic + "/partitions/0/records", "{'offset':1}")
        .refused(400, "invalid-request");
    member().post("heartbeat", "{'cursor':'a'}").refused(400, "invalid-request");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "{}", " { }\r\n", "null"})
  void aBodyThatSaysNothingIsAccepted(String body) {
    member().post("heartbeat", body).expect(200);
  }

  private TestResponse send(String method, String path, String body) {
    return http.send(
        http.request(path).method(method, BodyPublishers.ofString(TestJson.text(body))));
  }
}
