package dev.sluice.behaviour;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.ConsumerTestBase;
import dev.sluice.testkit.client.TestConsumer;
import dev.sluice.testkit.client.TestResponse;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SubscriptionTest extends ConsumerTestBase {
  @Test
  void aConsumerShowsItsOptionsWithTheirDefaults() {
    topicWith(1, 0);

    member()
        .describe()
        .has("/group", "'%s'", group)
        .has("/topics", "['%s']", topic)
        .has("/autoOffsetReset", "'earliest'")
        .has("/autoCommit", "false")
        .has("/autoCommitIntervalMs", "5000")
        .has("/sessionTimeoutMs", "45000")
        .has("/maxPollIntervalMs", "300000")
        .has("/handoverTimeoutMs", "10000")
        .has("/assignor", "'sticky'")
        .has("/keyFormat", "'text'")
        .has("/valueFormat", "'json'");
  }

  @Test
  void theFirstPollDelivers() {
    topicWith(2, 2);

    TestConsumer consumer = member();

    assertThat(consumer.created().ints("assignment", "partition")).containsExactly(0, 1);
    assertThat(consumer.poll().has("/rewound", "false").values())
        .containsExactlyInAnyOrder(0, 1, 100, 101);
  }

  @Test
  void aConsumerCanSubscribeLaterAndThenJoinsTheDefaultGroup() {
    topicWith(1, 2);
    TestConsumer consumer = http.consumer("");
    consumer.post("poll", "{'waitMs':0}").refused(409, "not-subscribed");

    subscribe(consumer, "{'topics':['" + topic + "']}").expect(200).has("/group", "'default'");

    assertThat(consumer.poll().values()).containsExactly(0, 1);
    consumer.leave();
  }

  @Test
  void aTopicCanBeSubscribedToBeforeItExists() {
    TestConsumer consumer = member();
    consumer.poll().has("/records", "[]");
    int before = generation(consumer);

    topicWith(1, 2);

    assertThat(consumer.poll().values()).containsExactly(0, 1);
    assertThat(generation(consumer)).isGreaterThan(before);
  }

  @Test
  void aPatternMatchesWholeNamesAndFollowsTopicsAsTheyComeAndGo() {
    http.createTopic(topic + ".a", 1);
    http.createTopic(topic + ".a.old", 1);
    http.createTopic("old." + topic + ".a", 1);
    TestConsumer consumer = inGroup("'pattern':'" + topic + "[.][a-z]'");
    assertThat(topicsOf(consumer)).containsExactly(topic + ".a");

    http.createTopic(topic + ".b", 1);
    assertThat(topicsOf(consumer)).containsExactly(topic + ".a", topic + ".b");

    http.delete("/v1/topics/" + topic + ".a").expect(204);
    assertThat(topicsOf(consumer)).containsExactly(topic + ".b");
  }

  @Test
  void anEmptySubscriptionGivesEverythingToTheOthers() {
    topicWith(2, 0);
    TestConsumer first = member();
    TestConsumer second = member();

    subscribe(first, "{'topics':[]}").expect(200).has("/assignment", "[]");

    assertThat(second.partitions()).containsExactly(0, 1);
  }

  @Test
  void partitionsTakenByHandAreSharedWithNoRebalance() {
    topicWith(2, 2);

    TestConsumer first = holderOf(1);
    TestConsumer second = holderOf(1);

    assertThat(first.poll().values()).containsExactly(100, 101);
    assertThat(second.poll().values()).containsExactly(100, 101);
  }

  @Test
  void anAssignmentCanBeReplacedAndGivenUp() {
    topicWith(2, 1);
    TestConsumer consumer = holderOf(0);

    assign(consumer, partitionList(2)).refused(404, "partition-not-found");
    assign(consumer, partitionList(1)).expect(200);
    assertThat(consumer.poll().values()).containsExactly(100);

    assign(consumer, "[]").expect(200).has("/assignment", "[]");
  }

  @Test
  void aConsumerThatAssignsByHandCommitsOnlyIfItNamesAGroup() {
    topicWith(1, 2);
    TestConsumer alone = http.consumer("{'partitions':" + partitionList(0) + "}");
    TestConsumer named = holderOf(0);
    alone.poll();
    named.poll();

    alone.post("commit", "{}").refused(400, "invalid-request").saying("group");
    named.commit();

    assertThat(committed()).isEqualTo(Map.of(0, 2));
  }

  @Test
  void oneConsumerCannotBothSubscribeAndAssign() {
    topicWith(1, 0);
    TestConsumer byHand = http.consumer("{'partitions':" + partitionList(0) + "}");

    assign(member(), partitionList(0)).refused(409, "subscription-conflict");
    subscribe(byHand, "{'topics':['" + topic + "']}").refused(409, "subscription-conflict");
  }

  @Test
  void oneGroupCannotBothSubscribeToAndAssignATopic() {
    topicWith(2, 0);

    TestConsumer subscriber = member();
    create("'partitions':" + partitionList(0)).refused(409, "subscription-conflict");
    subscriber.leave();

    holderOf(0);
    create("'topics':['" + topic + "']").refused(409, "subscription-conflict");
  }

  @Test
  void anEmptyListBesideAnotherAlternativeCountsAsAbsent() {
    topicWith(1, 1);

    assertThat(member("'partitions':[]", "'pattern':null").poll().values()).containsExactly(0);
    create("'topics':['a'],'pattern':'b'").refused(400, "invalid-request");
  }

  @ParameterizedTest
  @CsvSource(
      quoteCharacter = '`',
      value = {
        "name, 'a/b%#é'",
        "pattern, '('",
        "sessionTimeoutMs, 499",
        "maxPollIntervalMs, 499",
        "autoOffsetReset, 'smallest'",
        "assignor, 'random'",
        "valueFormat, 'avro'"
      })
  void anOptionThatCannotWorkIsRefusedByName(String option, String value) {
    create("'" + option + "':" + value).invalid(option);
  }

  @Test
  void aNameInUseTakesOverItsPartitionsWithNoRebalance() {
    topicWith(4, 1);
    TestConsumer other = member();
    TestConsumer old = member("'name':'worker'");
    List<Integer> held = old.partitions();
    int before = generation(other);
    old.poll();

    TestConsumer successor = member("'name':'worker'");

    assertThat(successor.partitions()).hasSize(2).isEqualTo(held);
    assertThat(successor.poll().values()).as("what the old one did not commit").hasSize(2);
    assertThat(generation(other)).isEqualTo(before);
    old.heartbeat().refused(410, "consumer-evicted").has("/reason", "'replaced'");
  }

  @Test
  void anIdThatNeverExistedOrHasLeftIsNotFound() {
    TestConsumer consumer = member();
    consumer.leave();

    consumer.describe().refused(404, "consumer-not-found");
    http.post("/v1/consumers/nobody/poll", "").refused(404, "consumer-not-found");
  }

  private TestResponse create(String fields) {
    return http.post("/v1/consumers", "{'group':'" + group + "'," + fields + "}");
  }

  private TestResponse subscribe(TestConsumer consumer, String body) {
    return http.put(consumer.path() + "/subscription", body);
  }

  private TestResponse assign(TestConsumer consumer, String partitions) {
    return http.put(consumer.path() + "/assignment", "{'partitions':" + partitions + "}");
  }

  private static List<String> topicsOf(TestConsumer consumer) {
    return consumer.describe().strings("assignment", "topic");
  }
}
