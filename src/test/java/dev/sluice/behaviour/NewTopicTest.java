package dev.sluice.behaviour;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.SharedServerTestBase;
import dev.sluice.testkit.client.TestResponse;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class NewTopicTest extends SharedServerTestBase {
  private static final int PARTITIONS = 4;
  private static final int RECORDS = 8_000;

  /**
   * Kafka's producer sends its first batch to the topic of old, and is refused. A partition that
   * has never seen the producer would take the second batch in its place.
   */
  @Test
  @Tag("long")
  @Timeout(180)
  void aLargeWriteToATopicThatWasJustCreatedAgainKeepsItsOrder() {
    byte[] lines = ("x".repeat(100) + "\n").repeat(RECORDS).getBytes(UTF_8);
    List<Integer> inTurn = IntStream.range(0, RECORDS).mapToObj(i -> i / PARTITIONS).toList();
    for (int round = 0; round < 25; round++) {
      http.createTopic(topic, PARTITIONS);

      TestResponse reply =
          http.postBytes("/v1/topics/" + topic + "/raw?split=lines", lines).expect(200);

      assertThat(reply.ints("offsets", "offset")).isEqualTo(inTurn);
      http.delete("/v1/topics/" + topic).expect(204);
    }
  }
}
