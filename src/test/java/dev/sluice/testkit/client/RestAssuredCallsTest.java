package dev.sluice.testkit.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.OnEmbedded;
import dev.sluice.testkit.SharedServerTestBase;
import org.junit.jupiter.api.Test;

@OnEmbedded
class RestAssuredCallsTest extends SharedServerTestBase {
  @Test
  void responsesWithNoBodyDoNotUseUpTheConnections() {
    http.createTopic(topic, 1);
    int requests = RestAssuredCalls.MAX_CONNECTIONS + 1;

    for (int i = 0; i < requests; i++) {
      http.post("/v1/topics/" + topic + "/records?acks=0", "{'records':[{'value':1}]}").expect(202);
    }

    eventually()
        .untilAsserted(() -> assertThat(http.highWatermarks(topic)).containsExactly(requests));
  }
}
