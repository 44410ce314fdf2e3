package dev.sluice.behaviour;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.RestV2TestBase;
import dev.sluice.testkit.client.RestV2Client;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Like a Kafka consumer, an instance may take a partition that does not exist yet. */
class RestV2AssignmentTest extends RestV2TestBase {
  private static final String LATEST = "{'format':'json','auto.offset.reset':'latest'}";

  private final String future = unique("future");

  @Test
  void recordsComeOnceTheTopicExists() {
    RestV2Client.TestInstance instance = v2.create(group, LATEST);

    instance.assign(future, 1).expect(204);
    instance.get("assignments").has("/partitions", "[{'topic':'%s','partition':1}]", future);
    instance.poll().has("", "[]");
    var poll = instance.pollLater();
    http.createTopic(future, 2);
    http.fill(future, 1, 7, 8);

    assertThat(RestV2Client.valuesOf(promptly(poll))).containsExactly(7);
  }

  @Test
  void recordsComeOnceTheTopicHasGrown() {
    RestV2Client.TestInstance instance = v2.create(group, LATEST);

    instance.assign(topic, 2).expect(204);
    http.patch("/v1/topics/" + topic, "{'partitions':3}").expect(200);
    http.fill(topic, 2, 7, 8);

    assertThat(instance.values()).containsExactly(7);
  }

  @Test
  void untilThenItCanBeSoughtToEitherEndOfItsEmptyLog() {
    RestV2Client.TestInstance instance = v2.create(group, LATEST);
    String partitions = "{'partitions':[{'topic':'" + future + "','partition':0}]}";
    instance.assign(future, 0).expect(204);

    instance.post("positions/beginning", partitions).expect(204);
    instance.post("positions/end", partitions).expect(204);
    instance.send("positions", future, 0).expect(204);
    instance.send("positions", future, 1).failed(422);
  }

  @Test
  void anAssignmentMayNameOnlySoManyThatAreMissing() {
    String partitions =
        IntStream.rangeClosed(0, 1_000)
            .mapToObj(partition -> "{'topic':'%s','partition':%s}".formatted(future, partition))
            .collect(Collectors.joining(",", "{'partitions':[", "]}"));

    v2.create(group, LATEST).post("assignments", partitions).failed(422, "1000", "do not exist");
  }
}
