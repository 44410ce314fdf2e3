package dev.sluice.behaviour;

import static dev.sluice.testkit.SharedServerTestBase.eventually;
import static dev.sluice.testkit.SharedServerTestBase.unique;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.engine.ConsumerOptions;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.KeyValueFormat;
import dev.sluice.engine.Subscription;
import dev.sluice.kafka.client.KafkaFailures;
import dev.sluice.testkit.OnKafka;
import dev.sluice.testkit.SecuredTestBase;
import dev.sluice.testkit.SharedServerTestBase;
import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.client.TestConsumer;
import dev.sluice.testkit.client.TestProducer;
import dev.sluice.testkit.client.TestResponse;
import dev.sluice.testkit.process.SharedBroker;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What grants allow where the names are in a body, behind an id, or matched by a pattern. */
class GrantsTest extends SecuredTestBase {
  private static final String ONE = "{'value':1}";
  private static final String BY_HAND = "{'partitions':[{'topic':'%s','partition':0}]}";
  private static final String COMMIT = "{'writes':[],'commit':{'consumer':'%s','cursor':'%s'}}";

  /** It has the group and {@code topic}, and not {@code secret}. */
  private final TestClient confined =
      holding("consume:" + topic + "*", "produce:" + topic + "*", "group:" + group);

  @Test
  void listsShowOnlyWhatIsGrantedInFullPages() {
    for (String end : List.of("a", "b-mine", "c", "d-mine", "e-mine", "f")) {
      root.createTopic(topic + end, 1);
      root.put("/v1/groups/" + topic + end + "/offsets", "{'topic':'%sa','to':'latest'}", topic)
          .expect(200);
    }
    TestClient client = holding("produce:" + topic + "*-mine", "group:" + topic + "*-mine");

    for (String list : List.of("topics", "groups")) {
      String path = "/v1/" + list;
      eventually().until(() -> client.get(path).strings(list, "name").size() == 3);
      TestResponse first = client.get(path + "?limit=2").has("/next", "'%sd-mine'", topic);
      TestResponse last = client.get(path + "?limit=1&after=" + topic + "d-mine").lacks("/next");

      assertThat(first.strings(list, "name")).containsExactly(topic + "b-mine", topic + "d-mine");
      assertThat(last.strings(list, "name")).containsExactly(topic + "e-mine");
    }
    assertThat(client.get("/v1/topics?include=totals").strings("topics", "name"))
        .containsExactly(topic + "b-mine", topic + "d-mine", topic + "e-mine");
  }

  @Test
  void aPatternMatchesOnlyGrantedTopicsNowAndLater() {
    fillBoth();
    TestConsumer consumer = confined.consumer("{'group':'%s','pattern':'.*'}", group);
    assertThat(consumer.poll().strings("records", "topic")).containsExactly(topic);

    root.produce(secret + "-later", ONE).expect(200);
    root.produce(topic + "-later", ONE).expect(200);

    eventually().until(() -> consumer.partitions().size() > 1);
    assertThat(consumer.describe().strings("assignment", "topic"))
        .containsExactly(topic, topic + "-later");
  }

  @Test
  void aConsumerCannotBeGivenWhatItsCallerMayNotRead() {
    fillBoth();
    TestConsumer consumer = confined.consumer("{'group':'%s'}", group);
    String subscription = consumer.path() + "/subscription";

    forbidden(confined.post("/v1/consumers", BY_HAND, secret));
    forbidden(confined.put(consumer.path() + "/assignment", BY_HAND, secret));
    forbidden(confined.put(subscription, "{'topics':['%s','%s']}", topic, secret))
        .saying("consume:" + secret);
    TestResponse matched = confined.put(subscription, "{'pattern':'.*'}").expect(200);

    assertThat(matched.strings("assignment", "topic")).containsExactly(topic);
    String offsets = "{'offsets':[{'topic':'%s','partition':0,'offset':0}]}";
    consumer.post("seek", offsets, secret).refused(409, "partition-not-assigned");
    forbidden(consumer.post("commit", offsets, secret));
  }

  @Test
  void anInstanceCommitsWhatItDoesNotHoldOnlyInGrantedTopics() {
    fillBoth();
    var options =
        new ConsumerOptions(
            group,
            "instance",
            ConsumerOptions.OffsetReset.EARLIEST,
            /* autoCommit= */ false,
            5_000,
            60_000,
            60_000,
            10_000,
            null,
            KeyValueFormat.TEXT,
            KeyValueFormat.JSON,
            new ConsumerOptions.Extension(ConsumerOptions.Behavior.ALL, 0, 0, "confluent"));
    Consumers consumers = server.context().getBean(Consumers.class);
    String path = "/v1/consumers/" + consumers.create(options, new Subscription.None()).join().id();
    String offsets = "{'offsets':[{'topic':'%s','partition':0,'offset':1}]}";

    forbidden(confined.post(path + "/commit", offsets, secret)).saying("consume:" + secret);
    forbidden(confined.post(path + "/commit", offsets, secret + "-missing"));
    confined.post(path + "/commit", offsets, topic).expect(200);

    assertThat(root.get("/v1/groups/" + group).strings("offsets", "topic")).containsExactly(topic);
  }

  @Test
  void theDefaultGroupNeedsItsGrantButPartitionsByHandNeedNoGroup() {
    fillBoth();
    TestConsumer groupless = confined.consumer("{}");

    forbidden(confined.post("/v1/consumers", "{'topics':['%s']}", topic)).saying("group:default");
    forbidden(confined.put(groupless.path() + "/subscription", "{'topics':['%s']}", topic))
        .saying("group:default");
    assertThat(confined.consumer(BY_HAND, topic).poll().values()).containsExactly(1);
  }

  @Test
  void anIdServesWhoeverHasItsGrantsAndTellsOthersNothing() {
    fillBoth();
    TestConsumer open = root.consumer("{'group':'%s','topics':['%s']}", group, topic);
    List<TestConsumer> closed =
        List.of(
            root.consumer("{'group':'%s','topics':['%s']}", group, secret),
            root.consumer(BY_HAND, secret),
            root.consumer("{'group':'%s','pattern':'%s'}", group, topic + "-none"));

    confined.post(open.path() + "/poll", "{}").expect(200).has("/records/0/value", "1");
    for (TestConsumer consumer : closed) {
      TestResponse refused = forbidden(confined.post(consumer.path() + "/poll", "{}"));
      forbidden(confined.put(consumer.path() + "/subscription", "{'topics':[]}"));

      assertThat(refused.text()).doesNotContain(secret);
      consumer.describe().has("/cursor", "'%s'", consumer.cursor());
      consumer.leave();
    }
  }

  @Test
  void aWaitingPollGetsNothingOfASubscriptionThatAnotherKeyWidens() {
    root.createTopic(topic, 1);
    root.produce(secret, ONE).expect(200);
    TestConsumer consumer = confined.consumer("{'group':'%s','topics':['%s']}", group, topic);
    consumer.poll();
    var poll = SharedServerTestBase.waiting(consumer.pollWith("'waitMs':30000"));

    root.put(consumer.path() + "/subscription", "{'topics':['%s']}", secret).expect(200);

    forbidden(SharedServerTestBase.promptly(poll));
    root.post(consumer.path() + "/poll", "{}").has("/records/0/topic", "'%s'", secret);
  }

  @Test
  void aNameCannotBeTakenFromAConsumerThatReadsMore() {
    fillBoth();
    String named = "{'group':'%s','name':'%s','topics':['%s']}";
    TestConsumer inGroup = root.consumer(named, group, "worker", secret);
    TestConsumer inDefault = root.consumer(named, "default", group, secret);
    TestClient client = holding("consume:" + topic, "group:*");
    TestConsumer groupless = client.consumer("{'name':'%s'}", group);

    forbidden(client.post("/v1/consumers", named, group, "worker", topic));
    forbidden(client.put(groupless.path() + "/subscription", "{'topics':['%s']}", topic));

    inDefault.leave();
    holding("consume:" + secret, "group:" + group).consumer(named, group, "worker", secret);
    inGroup.describe().refused(410, "consumer-evicted");
  }

  @Test
  void aGroupShowsAndGivesUpOnlyGrantedTopics() {
    fillBoth();
    String path = "/v1/groups/" + group;
    TestConsumer consumer =
        root.consumer("{'group':'%s','topics':['%s','%s']}", group, topic, secret);

    TestResponse seen = confined.get(path).expect(200).has("/lag", "1");
    assertThat(seen.text()).contains(topic).doesNotContain(secret);
    root.get(path).has("/lag", "2");

    consumer.poll();
    consumer.commit();
    consumer.leave();
    forbidden(
        confined.put(
            path + "/offsets", "{'offsets':[{'topic':'%s','partition':0,'offset':0}]}", secret));
    assertThat(forbidden(confined.delete(path)).text()).doesNotContain(secret);
    root.get(path).has("/lag", "0");
  }

  @Test
  @OnKafka
  void hiddenOffsetsGoOnlyForAKeyThatHasEveryTopic() {
    fillBoth();
    String path = "/v1/groups/" + group;
    root.put(path + "/offsets", "{'offsets':[{'topic':'%s','partition':0,'offset':1}]}", secret)
        .expect(200);
    try (var admin = SharedBroker.get().admin()) { // To Sluice the topic is then only missing.
      KafkaFailures.await(admin.deleteTopics(List.of(secret)).all());
    }
    eventually().untilAsserted(() -> root.get(path).has("/offsets", "[]"));

    confined.delete(path).refused(403, "forbidden").saying("missing");
    holding("group:" + group, "consume:*").delete(path).expect(204);
  }

  @Test
  void aTransactionNeedsEveryTopicAndItsConsumer() {
    fillBoth();
    TestProducer producer = TestProducer.open(confined, "{}");
    TestConsumer closed = root.consumer("{'group':'%s','topics':['%s']}", group, secret);
    TestConsumer own = confined.consumer("{'group':'%s','topics':['%s']}", group, topic);
    String write = "{'topic':'%s','records':[{'value':2}]}";

    forbidden(producer.transact(0, "{'writes':[" + write + "," + write + "]}", topic, secret))
        .has("/field", "'writes[1].topic'");
    forbidden(producer.transact(0, COMMIT, closed.id(), closed.poll().cursor()));
    producer.transact(0, COMMIT, own.id(), own.poll().cursor()).expect(200);

    assertThat(root.highWatermarks(topic)).containsExactly(1);
    assertThat(root.get("/v1/groups/" + group).ints("offsets", "lag")).containsExactly(0, 1);
  }

  @Test
  void anUnnamedProducerIsItsOpenersAndANamedOneNeedsItsGrant() {
    root.createTopic(topic, 1);
    TestProducer own = TestProducer.open(confined, "{}");
    TestProducer named = TestProducer.named(root, unique("producer"));
    TestClient other = holding("produce:*", "producer:_*");

    for (TestProducer producer : List.of(own, named)) {
      var borrowed = new TestProducer(other, producer.id(), producer.epoch());
      forbidden(borrowed.produce(0, topic, ONE));
      forbidden(borrowed.transact(0, "{'writes':[]}"));
      forbidden(other.get(producer.path()));
      forbidden(other.delete(producer.path()));
      producer.produce(0, topic, ONE).expect(200).has("/duplicate", "false");
    }
    holding("producer:*").delete(own.path()).expect(204);
  }

  @Test
  void aProduceCreatesATopicOnlyForWhoMayCreateIt() {
    forbidden(confined.produce(topic, ONE)).saying("admin:" + topic);
    forbidden(TestProducer.open(confined, "{}").produce(0, topic, ONE));
    root.get("/v1/topics/" + topic).expect(404);

    holding("produce:" + topic, "admin:" + topic).produce(topic, ONE).expect(200);
  }

  private void fillBoth() {
    root.produce(topic, ONE).expect(200);
    root.produce(secret, ONE).expect(200);
  }

  private static TestResponse forbidden(TestResponse reply) {
    return reply.refused(403, "forbidden");
  }
}
