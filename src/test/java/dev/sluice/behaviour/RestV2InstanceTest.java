package dev.sluice.behaviour;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.RestV2TestBase;
import dev.sluice.testkit.client.RestV2Client;
import dev.sluice.testkit.client.TestConsumer;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Creating instances, what they read, and their commits and positions in both dialects. */
class RestV2InstanceTest extends RestV2TestBase {
  @Test
  void anInstanceHasANameAndAUrlUntilItIsDeleted() {
    String path = "/consumers/" + group;
    RestV2Client.TestInstance instance =
        v2.create(
            group,
            "{'id':'old','name':'new','format':'JSON','other':{'a':[1]},'fetch.min.bytes':null}");

    instance.created().has("", "{'instance_id':'old','base_uri':'%s%s/instances/old'}", url, path);
    v2.post(path, "{'name':'old'}").failed(40902);
    assertThat(v2.create(group, "").path()).isNotEqualTo(v2.create(group, "null").path());
    v2.send("POST", path + "/", "{'name':'b'}", "X-Forwarded-Host", "untrusted.example")
        .has("/base_uri", "'%s%s/instances/b'", url, path);
    instance.delete().expect(204);
    instance.delete().failed(40403);
    instance.poll().failed(40403);
    http.get("/consumers/" + unique("nobody") + "/instances/a/records").failed(40403);
    v2.post(path, "{'name':'old'}").expect(200);
  }

  @Test
  void aRequestTimeoutOfMinusOneIsLeftOpen() {
    String option = "consumer.request.timeout.ms";
    http.fill(topic, 0, 0, 1);

    assertThat(v2.subscribed(group, topic, "'" + option + "':-1").values()).containsExactly(0);
    v2.post("/consumers/" + group, "{'%s':-2}", option).failed(42204, option);
  }

  @Test
  void aBadOptionIsRefusedByName() {
    Map.of(
            "name",
            "'a/b#é'",
            "format",
            "'xml'",
            "auto.offset.reset",
            "'soon'",
            "auto.commit.enable",
            "'no'",
            "fetch.min.bytes",
            "-2",
            "consumer.request.timeout.ms",
            "'long'")
        .forEach(
            (option, value) ->
                v2.post("/consumers/" + group, "{'%s':%s}", option, value).failed(42204, option));
    v2.post("/consumers/" + group, "{'isolation.level':'none'}").failed(422, "isolation.level");
    v2.post("/consumers/" + group, "{'name':").failed(400);

    http.get("/v1/groups/" + group).expect(404);
  }

  @ParameterizedTest
  @CsvSource({
    "auto_offset_reset, auto.offset.reset",
    "autoOffsetReset, auto.offset.reset",
    "AUTO-OFFSET-RESET, auto.offset.reset",
    "auto.offest.reset, auto.offset.reset",
    "auto.reset.offset, auto.offset.reset",
    "offset.reset, auto.offset.reset",
    "kafka.consumer.auto.offset.reset, auto.offset.reset",
    "auto.commit.enabled, auto.commit.enable",
    "autoCommit, auto.commit.enable",
    "enable_auto_commit, enable.auto.commit",
    "fetch.min.byte, fetch.min.bytes",
    "Format, format"
  })
  void aNearMissOfAnOptionIsRefusedWithTheRightName(String sent, String meant) {
    v2.post("/consumers/" + group, "{'name':'a','%s':'false'}", sent)
        .failed(42204, "'" + sent + "'", "'" + meant + "'");

    http.get("/v1/groups/" + group).expect(404);
  }

  @Test
  void aNearMissIsRefusedInOtherBodiesToo() {
    v2.post("/admin/topics", "{'topic_name':'%s','partition_count':6}", unique("new"))
        .failed(422, "'partitions_count'");
    v2.subscribed(group, topic, "")
        .post("positions", "{'offsets':[],'timestamp':[]}")
        .failed(422, "'timestamps'");
  }

  @Test
  void kafkasOtherOptionsAndANearMissThatChangesNothingAreIgnored() {
    String others =
        ConsumerConfig.configNames().stream()
            .filter(name -> !name.matches("auto.offset.reset|enable.auto.commit|isolation.level"))
            .map(name -> "'" + name + "':1")
            .collect(Collectors.joining(","));

    v2.create(group, "{" + others + "}");
    v2.create(group, "{'auto_offset_reset':null}");
    v2.create(group, "{'auto_offset_reset':'earliest','auto.offset.reset':'earliest'}");
  }

  @Test
  void anInstanceStartsWhereItSaysOrElseWhereItsDialectDoes() {
    http.fill(topic, 0, 0, 1);
    Function<String, RestV2Client.TestInstance> with =
        option -> v2.create(unique("group"), "{'format':'json'," + option + "}").subscribe(topic);
    List<RestV2Client.TestInstance> late =
        Stream.of(
                "'auto.commit.enable':true",
                "'auto.offset.reset':'largest'",
                "'enable.auto.commit':true,'auto.offset.reset':'latest'")
            .map(with)
            .toList();
    List<RestV2Client.TestInstance> early =
        Stream.of(
                "'auto.offset.reset':null",
                "'enable.auto.commit':true",
                "'auto.commit.enable':true,'auto.offset.reset':'smallest'")
            .map(with)
            .toList();
    http.fill(topic, 0, 1, 2);

    assertThat(late).allSatisfy(instance -> assertThat(instance.values()).containsExactly(1));
    assertThat(early).allSatisfy(instance -> assertThat(instance.values()).containsExactly(0, 1));
    with.apply("'auto.offset.reset':'none'").poll().failed(40903);
  }

  @Test
  void aSubscriptionIsReplacedAndItsPatternMatchesWholeNamesOfLaterTopicsToo() {
    String later = topic + "-later";
    RestV2Client.TestInstance instance = v2.subscribed(group, later, "");
    instance.get("subscription").has("", "{'topics':['%s']}", later);

    instance.post("subscription", "{'topic_pattern':'%s-.+'}", topic).expect(204);
    instance.get("subscription").has("", "{'topics':[]}");
    http.createTopic(later, 1);
    http.fill(later, 0, 0, 1);

    assertThat(RestV2Client.valuesOf(promptly(instance.pollLater()))).containsExactly(0);
    instance.get("subscription").has("", "{'topics':['%s']}", later);
  }

  @Test
  void subscribersShareThePartitionsAndAnAssignmentIsReplacedAndCleared() {
    List<RestV2Client.TestInstance> pair =
        List.of(v2.subscribed(group, topic, ""), v2.subscribed(group, topic, ""));
    assertThat(pair)
        .map(each -> each.get("assignments").ints("partitions", "partition"))
        .containsExactlyInAnyOrder(List.of(0), List.of(1));

    RestV2Client.TestInstance byHand = v2.create(unique("group"), "{}");
    byHand.assign(topic, 0).expect(204);
    byHand.assign(topic, 1).expect(204);
    byHand.get("assignments").has("", "{'partitions':[{'topic':'%s','partition':1}]}", topic);
    http.delete(byHand.path() + "/subscription").expect(204);
    byHand.get("assignments").has("", "{'partitions':[]}");
  }

  @Test
  void mixedAndInvalidWishesAreRefused() {
    RestV2Client.TestInstance instance = v2.create(group, "{}");
    instance.poll().failed(40903);
    instance.post("subscription", "{'topics':['a'],'topic_pattern':'b'}").failed(40903);
    for (String body :
        List.of("{}", "{'topics':'a'}", "{'topics':['a b']}", "{'topic_pattern':'('}")) {
      instance.post("subscription", body).failed(422);
    }
    instance.post("assignments", "{}").failed(422);
    instance.assign(topic, -1).failed(422);

    instance.assign(topic, 0).expect(204);
    instance.post("subscription", "{'topics':['%s']}", topic).failed(40903);
    v2.subscribed(unique("group"), topic, "").assign(topic, 0).failed(40903);
  }

  @Test
  void aCommitWithoutOffsetsStoresWhatWasDeliveredAndAnEmptyListNothing() {
    http.fill(topic, 0, 0, 5);
    v2.create(group, "{}").post("offsets", "").expect(200);
    RestV2Client.TestInstance instance = v2.subscribed(group, topic, MANUAL);
    int delivered = 0;
    for (String body : List.of("", "null", "{}")) {
      instance.get("records?max_bytes=1").has("/0/offset", "%s", delivered).lacks("/1");
      instance.post("offsets", body).expect(200).has("", "[]");
      instance
          .committed(topic, 0)
          .has(
              "",
              "{'offsets':[{'topic':'%s','partition':0,'offset':%s,'metadata':''}]}",
              topic,
              ++delivered);
    }

    instance.poll();
    instance.post("offsets", "{'offsets':[],'other':1}").expect(200);
    instance.post("offsets", "{'topic':'t','partition':0,'offset':0}").failed(422, "'topic'");
    instance.post("positions", "{'offset':0}").failed(422, "'offset'");
    instance.committed(topic, 0).has("/offsets/0/offset", "3");
  }

  @Test
  void confluentAddsOneToACommitAndRedpandasBodyDoesNot() {
    http.fill(topic, 0, 0, 5);
    RestV2Client.TestInstance instance = v2.subscribed(group, topic, MANUAL);
    String entry = "{'topic':'" + topic + "','partition':0,'offset':%s,'metadata':'note'}";
    instance.committed(topic, 0).has("/offsets", "[]");

    instance
        .post("offsets", "{'offsets':[" + entry + "," + entry + "]}", 3, 4)
        .expect(200)
        .has("", "[]");
    instance.committed(topic, 0).has("/offsets/0", entry, 5);
    instance.send("offsets", topic, 5).failed(422);
    instance.send("offsets", topic, Long.MAX_VALUE).failed(422);
    instance.send("offsets", topic, -1).expect(200);
    instance.committed(topic, 0).has("/offsets/0/offset", "0");
    instance.post("offsets", "{'partitions':[" + entry + "]}", 2).expect(204);
    instance.committed(topic, 0).has("/offsets/0", entry, 2);
  }

  @Test
  void anInstanceOfUnknownDialectCommitsSoThatNoClientSkipsARecord() {
    http.fill(topic, 0, 0, 5);
    RestV2Client.TestInstance instance = v2.create(group, "{}");

    instance.send("offsets", topic, 5).expect(200);
    instance.send("offsets", topic, -1).expect(200);
    instance.committed(topic, 0).has("/offsets/0/offset", "0");
    instance.send("offsets", topic, -2).failed(422, "-2");
    instance.send("offsets", topic, 2).expect(200).has("", "[]");

    assertThat(v2.subscribed(group, topic, MANUAL).values()).containsExactly(2, 3, 4);
  }

  @Test
  void aRefusedCommitQuotesTheOffsetAsItWasSent() {
    http.fill(topic, 0, 0, 5);
    RestV2Client.TestInstance confluent = v2.create(group, "{" + MANUAL + "}");
    String entry = "{'topic':'" + topic + "','partition':%s,'offset':%s}";

    confluent.send("offsets", topic, 5).failed(422, "Offset 5 ", "from -1 to 4");
    confluent
        .post(
            "offsets",
            "{'offsets':[" + String.join(",", entry, entry, entry) + "]}",
            0,
            1,
            0,
            2,
            1,
            7)
        .failed(422, "offsets[2].offset", "Offset 7 ", "from -1 to -1");
    confluent
        .post("offsets", "{'partitions':[" + entry + "]}", 0, 6)
        .failed(422, "partitions[0].offset", "Offset 6 ", "from 0 to 5");
    v2.create(group, "{}").send("offsets", topic, 6).failed(422, "Offset 6 ", "from 0 to 5");
  }

  @Test
  void strimzisOptionsPickItsDialect() {
    http.fill(topic, 0, 0, 5);
    for (String option :
        List.of(
            "'enable.auto.commit':false",
            "'isolation.level':'read_committed'",
            "'format':'text'")) {
      RestV2Client.TestInstance instance = v2.create(unique("group"), "{" + option + "}");
      instance.poll().failed(409);
      instance.send("positions", topic, 0).failed(404);
      instance.subscribe(topic).send("positions", unique("other"), 0).failed(404);

      instance.send("offsets", topic, 2).expect(204);
      instance.committed(topic, 0).has("/offsets/0/offset", "2");
      instance.post("offsets", "").expect(204);
      instance
          .get("subscription")
          .has("", "{'topics':['%1$s'],'partitions':[{'%1$s':[0,1]}]}", topic);
    }
  }

  @Test
  void aPartitionThatNobodyHoldsCanBeCommittedButAnothersCannot() {
    http.fill(topic, 0, 0, 5);
    RestV2Client.TestInstance idle = v2.create(group, "{" + MANUAL + "}");

    idle.send("offsets", topic, 2).expect(200);
    idle.send("offsets", unique("missing"), 0).failed(40401);

    assertThat(v2.subscribed(group, topic, MANUAL).values()).containsExactly(3, 4);
    idle.send("offsets", topic, 0).failed(40903);
    idle.committed(topic, 0).has("/offsets/0/offset", "3");
  }

  @Test
  void autoCommitStoresWhatTheNextPollOrADeleteAcknowledges() {
    http.fill(topic, 0, 0, 3);
    RestV2Client.TestInstance instance = v2.subscribed(group, topic, "");
    instance.get("records?max_bytes=1").expect(200);
    instance.get("records?max_bytes=1").expect(200);
    instance.committed(topic, 0).has("/offsets/0/offset", "1");
    instance.delete().expect(204);

    RestV2Client.TestInstance manual = v2.subscribed(group, topic, MANUAL);
    assertThat(manual.values()).containsExactly(2);
    manual.delete().expect(204);
    assertThat(v2.subscribed(group, topic, MANUAL).values()).containsExactly(2);
  }

  @Test
  void aSeekMovesToAnOffsetATimeOrEitherEnd() {
    Instant start = Instant.now().minusSeconds(60);
    for (int i = 0; i < 4; i++) {
      http.produce(
              topic,
              "{'partition':0,'value':%s,'timestamp':%s}",
              i,
              start.plusSeconds(i).toEpochMilli())
          .expect(200);
    }
    RestV2Client.TestInstance instance = v2.create(group, "{'format':'json'}");
    instance.assign(topic, 0).expect(204);
    String partitions = "{'partitions':[{'topic':'%s','partition':%s}]}";
    String times = "{'timestamps':[{'topic':'%s','partition':%s,'timestamp':'%s'}]}";

    instance.send("positions", topic, 3).expect(204);
    assertThat(instance.values()).containsExactly(3);
    instance.post("positions", times, topic, 0, start.plusMillis(1500)).expect(204);
    assertThat(instance.values()).containsExactly(2, 3);
    instance.post("positions/beginning", partitions, topic, 0).expect(204);
    instance.get("records?max_bytes=1").has("/0/value", "0");
    instance.post("positions/end", partitions, topic, 0).expect(204);
    assertThat(instance.values()).isEmpty();

    instance.post("positions/end", partitions, topic, 1).failed(40903);
    instance.post("positions", times, topic, 1, start).failed(40903);
    instance.post("positions", times, topic, 0, "noon").failed(422);
  }

  @Test
  void bothApisShareAGroupButANativeConsumerIsNoInstance() {
    http.fill(topic, 0, 0, 3);
    RestV2Client.TestInstance instance = v2.subscribed(group, topic, "'name':'old'");
    instance.get("records?max_bytes=1");
    instance.post("offsets", "").expect(200);
    http.get("/v1/groups/" + group)
        .has("/members/0/name", "'old'")
        .has("/offsets/0/committed", "1");

    TestConsumer successor =
        http.consumer("{'group':'%s','name':'old','topics':['%s']}", group, topic);

    instance.poll().failed(40403);
    instance.delete().failed(40403);
    v2.post("/consumers/" + group, "{'name':'old'}").failed(40902);
    assertThat(successor.poll().values()).containsExactly(1, 2);
  }
}
