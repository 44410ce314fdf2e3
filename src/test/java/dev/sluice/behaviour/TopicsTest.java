package dev.sluice.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.empty;
import static org.hamcrest.Matchers.emptyOrNullString;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.hasSize;
import static org.hamcrest.Matchers.not;

import dev.sluice.testkit.SharedServerTestBase;
import io.restassured.http.ContentType;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TopicsTest extends SharedServerTestBase {
  private final String path = "/v1/topics/" + topic;

  @Test
  void aNewTopicHasOneEmptyPartition() {
    given()
        .contentType(ContentType.JSON)
        .body(Map.of("name", topic))
        .post("/v1/topics")
        .then()
        .statusCode(201)
        .body("id", not(emptyOrNullString()))
        .body("name", equalTo(topic))
        .body("partitionCount", equalTo(1))
        .body("replicationFactor", equalTo(1))
        .body("partitions.partition", contains(0))
        .body("partitions.highWatermark", contains(0));
  }

  @Test
  void aPartitionShowsItsOffsetsAndReplicas() {
    http.createTopic(topic, 2);
    http.fill(topic, 1, 0, 3);
    int broker =
        given()
            .get("/v1/cluster")
            .then()
            .statusCode(200)
            .body("engine", not(emptyOrNullString()))
            .body("clusterId", not(emptyOrNullString()))
            .body("brokers", hasSize(1))
            .extract()
            .path("brokers[0].id");

    given()
        .get(path + "/partitions/1")
        .then()
        .statusCode(200)
        .body("partition", equalTo(1))
        .body("logStartOffset", equalTo(0))
        .body("lastStableOffset", equalTo(3))
        .body("highWatermark", equalTo(3))
        .body("leader", equalTo(broker))
        .body("replicas", contains(broker))
        .body("isr", contains(broker))
        .body("osr", empty());
    assertThat(http.get(path).at("/partitions/1/sizeBytes").longValue()).isPositive();
    http.get(path + "/partitions/2").refused(404, "partition-not-found");
  }

  @Test
  void settingsStartAtKafkasDefaultsAndComeBackAsStrings() {
    http.post(
            "/v1/topics",
            "{'name':'%s','config':{'retention.ms':60000,'cleanup.policy':'compact'}}",
            topic)
        .expect(201);

    http.get(path)
        .has(
            "/config",
            """
            {'cleanup.policy':'compact', 'compression.type':'producer',
             'delete.retention.ms':'86400000', 'index.interval.bytes':'4096',
             'max.message.bytes':'1048576', 'message.timestamp.type':'CreateTime',
             'min.cleanable.dirty.ratio':'0.5', 'min.insync.replicas':'1', 'retention.bytes':'-1',
             'retention.ms':'60000', 'segment.bytes':'1073741824', 'segment.ms':'604800000'}
            """);
  }

  @Test
  void aChangeTouchesOnlyTheSettingsItNames() {
    http.createTopic(topic, 1);
    http.patch(path, "{'config':{'retention.ms':1000,'segment.ms':'2000'}}").expect(200);

    http.patch(path, "{'resetConfig':['retention.ms']}")
        .has("/config/retention.ms", "'604800000'")
        .has("/config/segment.ms", "'2000'");
  }

  @ParameterizedTest
  @CsvSource({"flush.ms, 1", "retention.ms, soon", "cleanup.policy, shred", "segment.bytes, -1"})
  void aSettingThatWouldHaveNoEffectIsRefused(String name, String value) {
    http.post("/v1/topics", "{'name':'%s','config':{'%s':'%s'}}", topic, name, value)
        .refused(400, "invalid-request")
        .saying(name);
    http.get(path).refused(404, "topic-not-found");
  }

  @Test
  void aRefusedChangeChangesNothing() {
    http.createTopic(topic, 1);

    http.patch(path, "{'partitions':2,'config':{'retention.ms':'soon'}}").expect(400);

    http.get(path).has("/partitionCount", "1");
  }

  @Test
  void aNameCanBeTakenOnce() {
    http.createTopic(topic, 2);

    http.post("/v1/topics", "{'name':'%s'}", topic).refused(409, "topic-exists");
    http.get(path).has("/partitionCount", "2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ".", "..", "__mine", "a/b", "two words", "é"})
  void aNameOutsideKafkasRuleIsRefused(String name) {
    http.post("/v1/topics", "{'name':'%s'}", name).invalid("name");
  }

  @Test
  void theLongestNameWorksAndALongerOneIsRefused() {
    String longest = topic + "x".repeat(249 - topic.length());
    http.createTopic(longest, 11);
    http.fill(longest, 10, 0, 1);

    assertThat(http.read(longest, 10, "").values()).containsExactly(0);
    http.post("/v1/topics", "{'name':'%sx'}", longest).invalid("name");
  }

  @Test
  void partitionsGrowAndNeverShrink() {
    http.createTopic(topic, 2);
    http.fill(topic, 1, 0, 2);

    http.patch(path, "{'partitions':3}").expect(200).has("/partitionCount", "3");
    http.fill(topic, 2, 0, 1);
    http.patch(path, "{'partitions':2}").invalid("partitions");

    assertThat(http.highWatermarks(topic)).containsExactly(0, 2, 1);
  }

  @Test
  void aPartitionCountOutsideItsBoundsIsRefusedAndNotClamped() {
    http.post("/v1/topics", "{'name':'%s','partitions':0}", topic).invalid("partitions");
    http.post("/v1/topics", "{'name':'%s','partitions':10001}", topic)
        .refused(422, "limit-exceeded");
    http.get(path).expect(404);
  }

  @Test
  void moreReplicasThanBrokersAreRefused() {
    http.post("/v1/topics", "{'name':'%s','replicationFactor':3}", topic)
        .invalid("replicationFactor");
  }

  @Test
  void theListIsSortedAndPaged() {
    http.createTopic(topic + ".c", 3);
    http.createTopic(topic + ".a", 1);
    http.createTopic(topic + ".b", 2);

    String next =
        given()
            .get("/v1/topics?limit=2&after={after}", topic)
            .then()
            .body("topics.name", contains(topic + ".a", topic + ".b"))
            .body("topics.partitionCount", contains(1, 2))
            .extract()
            .path("next");

    http.get("/v1/topics?limit=1&after=" + next).has("/topics/0/name", "'%s.c'", topic);
    http.get("/v1/topics?after=" + "z".repeat(249)).has("/topics", "[]").lacks("/next");
  }

  @Test
  void theListSumsEachTopicsPartitionsOnRequest() {
    http.createTopic(topic + ".a", 2);
    http.createTopic(topic + ".b", 1);
    http.fill(topic + ".a", 0, 0, 3);
    http.fill(topic + ".a", 1, 0, 4);
    http.deleteRecords(topic + ".a", 1, 2);
    List<Integer> sizes = http.get("/v1/topics/" + topic + ".a").ints("partitions", "sizeBytes");
    String list = "/v1/topics?limit=2&after=" + topic;

    http.get(list + "&include=totals")
        .has(
            "/topics/0/totals",
            "{'logStartOffset':2,'highWatermark':7,'sizeBytes':%s}",
            sizes.get(0) + sizes.get(1))
        .has("/topics/1/totals", "{'logStartOffset':0,'highWatermark':0,'sizeBytes':0}");
    http.get(list).has("/topics/0", "{'name':'%s.a','partitionCount':2}", topic);
    http.get(list + "&include=sizes").invalid("include");
  }

  @Test
  void aTopicCreatedUnderADeletedNameInheritsNothing() {
    String firstId = http.createTopic(topic, 1).at("/id").stringValue();
    http.fill(topic, 0, 0, 3);
    http.put("/v1/groups/" + group + "/offsets", "{'topic':'%s','to':'latest'}", topic).expect(200);

    given().delete(path).then().statusCode(204);
    http.get(path).refused(404, "topic-not-found");
    http.delete(path).refused(404, "topic-not-found");

    assertThat(http.createTopic(topic, 1).at("/id").stringValue()).isNotEqualTo(firstId);
    http.fill(topic, 0, 10, 15);
    assertThat(http.consumer("{'group':'%s','topics':['%s']}", group, topic).poll().values())
        .containsExactly(10, 11, 12, 13, 14);
  }

  @Test
  void deletingRecordsMovesTheLogStartUpOnly() {
    http.createTopic(topic, 1);
    http.fill(topic, 0, 0, 5);
    String before = path + "/partitions/0/records?before=";

    http.delete(before + 3).expect(200).has("/logStartOffset", "3").has("/highWatermark", "5");
    http.delete(before + 1).expect(200).has("/logStartOffset", "3");
    http.delete(before + 6).refused(422, "offset-out-of-range");

    assertThat(http.read(topic, 0, "").values()).containsExactly(3, 4);
  }
}
