package dev.sluice.behaviour;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.ConsumerTestBase;
import dev.sluice.testkit.client.MetricsScrape;
import dev.sluice.testkit.client.TestConsumer;
import org.junit.jupiter.api.Test;

/** A group's lag matters most once its consumers have gone. */
class LagTest extends ConsumerTestBase {
  @Test
  void aGroupWhoseOnlyMemberLeftWithoutACommitLagsByEveryRecord() {
    topicWith(2, 250);
    TestConsumer consumer = member();
    consumer.poll();

    consumer.leave();

    assertThat(http.get(groupPath).has("/lag", "500").ints("offsets", "lag"))
        .containsExactly(250, 250);
    eventually()
        .untilAsserted(
            () ->
                MetricsScrape.of(http)
                    .has(0, "sluice_group_members{group='%s'}", group)
                    .has(500, "sluice_group_lag_records{group='%s'}", group));
  }

  @Test
  void thePartitionsThatAStoppedGroupsTopicGainsCount() {
    topicWith(1, 2);
    http.put(groupPath + "/offsets", offsets(0, 2)).expect(200);

    http.patch("/v1/topics/" + topic, "{'partitions':2}").expect(200);
    http.fill(topic, 1, 0, 3);

    assertThat(http.get(groupPath).has("/lag", "3").ints("offsets", "lag")).containsExactly(0, 3);
  }

  @Test
  void givingUpASubscriptionKeepsItsLagAndReadingOtherTopicsEndsIt() {
    topicWith(1, 2);
    String other = unique("other");
    http.createTopic(other, 1);
    http.fill(other, 0, 0, 5);
    String subscription = member().path() + "/subscription";

    http.put(subscription, "{'topics':[]}").expect(200);
    http.get(groupPath).has("/lag", "2");

    http.put(subscription, "{'topics':['%s']}", other).expect(200);
    http.get(groupPath).has("/lag", "5");
  }

  @Test
  void theTopicOfAMemberThatLeftCountsWhileOthersComeAndGo() {
    topicWith(1, 2);
    String others = "'topics':['" + unique("other") + "']";
    inGroup(others);
    member().leave();

    inGroup(others).leave();

    http.get(groupPath).has("/lag", "2");
  }

  @Test
  void aDeletedGroupOrTopicIsForgotten() {
    topicWith(1, 2);
    member().leave();
    http.delete(groupPath).expect(204);
    TestConsumer idle = http.consumer("{'group':'%s'}", group);
    http.get(groupPath).has("/lag", "0").has("/offsets", "[]");

    idle.leave();
    member().leave();
    http.delete("/v1/topics/" + topic).expect(204);
    http.get(groupPath).has("/lag", "0").has("/offsets", "[]");
  }
}
