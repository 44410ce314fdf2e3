package dev.sluice.behaviour;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.SharedServerTestBase;
import dev.sluice.testkit.client.TestJson;
import dev.sluice.testkit.client.TestResponse;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProduceTest extends SharedServerTestBase {
  private final String records = "/v1/topics/" + topic + "/records";

  @Test
  void eachEntryOfTheAnswerDescribesItsRecord() {
    http.createTopic(topic, 2);

    http.produce(
            topic, "{'partition':1,'value':0},{'partition':0,'value':1},{'partition':1,'value':2}")
        .expect(200)
        .has("/duplicate", "false")
        .has(
            "/offsets",
            "[{'partition':1,'offset':0},{'partition':0,'offset':0},{'partition':1,'offset':1}]");

    assertThat(http.read(topic, 1, "").values()).containsExactly(0, 2);
  }

  @Test
  void recordsWithoutAKeyAreSpreadEvenlyAndKeepNoKey() {
    http.createTopic(topic, 4);

    http.produce(topic, copies(100, "{'value':1}")).expect(200);

    assertThat(http.highWatermarks(topic)).containsExactly(25, 25, 25, 25);
    assertThat(http.read(topic, 2, "").each("records", "key"))
        .hasSize(25)
        .containsOnly(TestJson.tree("null"));
  }

  @Test
  void theRoundRobinGoesOnFromOneRequestToTheNext() {
    http.createTopic(topic, 3);

    for (int i = 0; i < 6; i++) {
      http.produce(topic, "{'value':1}").expect(200);
    }

    assertThat(http.highWatermarks(topic)).containsExactly(2, 2, 2);
  }

  @ParameterizedTest
  @CsvSource({"abc, 3", "21, 0", "foobar, 6", "'', 9", "é€, 1"})
  void aKeyIsStoredWithoutQuotesAndLandsWhereKafkaPutsIt(String key, int partition) {
    http.createTopic(topic, 12);

    http.produce(topic, "{'key':'%s','value':1}", key).has("/offsets/0/partition", "%s", partition);

    http.read(topic, partition, "keyFormat=base64")
        .has("/records/0/key", "'%s'", Base64.getEncoder().encodeToString(key.getBytes(UTF_8)));
  }

  @Test
  void aRecordsOwnPartitionWinsOverItsKey() {
    http.createTopic(topic, 12);

    http.produce(topic, "{'key':'abc','partition':7,'value':1}").has("/offsets/0/partition", "7");
  }

  @Test
  void oneRecordForAMissingPartitionKeepsAllFromBeingWritten() {
    http.createTopic(topic, 2);

    http.produce(topic, "{'value':0},{'value':1,'partition':99},{'value':2}")
        .refused(404, "partition-not-found")
        .has("/field", "'records[1].partition'")
        .has("/outcome", "'not-written'");

    assertThat(http.highWatermarks(topic)).containsExactly(0, 0);
  }

  @Test
  void aMissingTopicIsRefusedAtOnceAndNotCreated() {
    promptly(http.postAsync(records, "{'records':[{'value':1}]}")).refused(404, "topic-not-found");

    http.get("/v1/topics/" + topic).expect(404);
  }

  @Test
  void aCompactedTopicSaysAtOnceThatItNeedsAKey() {
    create("'cleanup.policy':'compact'");

    promptly(http.postAsync(records, "{'records':[{'key':'k','value':1},{'value':2}]}"))
        .invalid("records[1].key")
        .saying("key");

    assertThat(http.highWatermarks(topic)).containsExactly(0);
  }

  @Test
  void aRequestNeedsARecordAndARecordNeedsAValue() {
    http.createTopic(topic, 1);

    http.produce(topic, "").invalid("records");
    http.produce(topic, "{'key':'k'}").invalid("records[0].value");
  }

  @Test
  void aCharsetParameterAndAGzipBodyAreUnderstood() throws IOException {
    http.createTopic(topic, 1);
    byte[] body = TestJson.text("{'records':[{'value':'é'}]}").getBytes(UTF_8);
    var zipped = new ByteArrayOutputStream();
    try (var out = new GZIPOutputStream(zipped)) {
      out.write(body);
    }

    http.postBytes(records, body, "Content-Type", "application/json; charset=utf-8").expect(200);
    http.postBytes(records, zipped.toByteArray(), "Content-Encoding", "gzip").expect(200);

    assertThat(http.read(topic, 0, "").strings("records", "value")).containsExactly("é", "é");
  }

  @Test
  void aMissingQuoteIsReportedWithItsLineAndColumn() {
    http.createTopic(topic, 1);

    http.post(records, "{'records':[\n{'value':1},\n{'key:'k','value':2}]}")
        .refused(400, "invalid-request")
        .saying("line 3", "column");

    assertThat(http.highWatermarks(topic)).containsExactly(0);
  }

  @Test
  void aTimestampIsKeptUnlessItIsOverAnHourAhead() {
    create("'retention.ms':-1");
    long now = System.currentTimeMillis();

    http.produce(topic, "{'value':1,'timestamp':%s}", now + 3_700_000)
        .invalid("records[0].timestamp");
    http.produce(
            topic,
            "{'value':1,'timestamp':5},{'value':2,'timestamp':%s},{'value':3}",
            now + 3_500_000)
        .expect(200);

    TestResponse read =
        http.read(topic, 0, "")
            .has("/records/0/timestamp", "5")
            .has("/records/1/timestamp", "%s", now + 3_500_000);
    assertThat(read.at("/records/2/timestamp").longValue())
        .isBetween(now, System.currentTimeMillis());
  }

  @Test
  void logAppendTimeReplacesTheProducersTimestamp() {
    create("'message.timestamp.type':'LogAppendTime'");
    long before = System.currentTimeMillis();

    http.produce(topic, "{'value':1,'timestamp':5}").expect(200);

    assertThat(http.read(topic, 0, "").at("/records/0/timestamp").longValue())
        .isBetween(before, System.currentTimeMillis());
  }

  @ParameterizedTest
  @ValueSource(strings = {"all", "-1", "1"})
  void anAcknowledgedWriteTellsItsOffsetAndBecomesReadable(String acks) {
    http.createTopic(topic, 1);

    http.post(records + "?acks=" + acks, "{'records':[{'value':7}]}")
        .expect(200)
        .has("/offsets", "[{'partition':0,'offset':0}]");

    assertThat(http.read(topic, 0, "waitMs=10000").values()).containsExactly(7);
  }

  @Test
  void withoutAcknowledgementAWriteIsStillValidatedAndWritten() {
    http.createTopic(topic, 1);

    http.post(records + "?acks=0", "{'records':[{'value':6,'partition':1}]}").expect(404);
    assertThat(http.post(records + "?acks=0", "{'records':[{'value':7}]}").expect(202).text())
        .isEmpty();

    assertThat(http.read(topic, 0, "waitMs=10000").values()).containsExactly(7);
  }

  @Test
  void anUnknownLevelOfAcknowledgementIsRefused() {
    http.createTopic(topic, 1);

    http.post(records + "?acks=2", "{'records':[{'value':7}]}").invalid("acks");
  }

  @Test
  void concurrentRequestsAreToldWhereEachOfThemLanded() {
    http.createTopic(topic, 1);

    List<CompletableFuture<TestResponse>> requests =
        IntStream.range(0, 40)
            .mapToObj(i -> http.postAsync(records, "{'records':[{'value':%s}]}", i))
            .toList();
    List<Integer> offsets =
        requests.stream()
            .map(each -> each.join().expect(200).ints("offsets", "offset").get(0))
            .toList();

    List<Integer> log = http.read(topic, 0, "").values();
    assertThat(log).hasSize(40);
    assertThat(offsets).map(log::get).isEqualTo(IntStream.range(0, 40).boxed().toList());
  }

  @ParameterizedTest
  @ValueSource(strings = {"gzip", "lz4", "zstd"})
  void aCompressedTopicTakesLessRoomAndReadsTheSame(String codec) {
    create("'compression.type':'" + codec + "'");
    String value = "a".repeat(1_000);

    http.produce(topic, copies(100, "{'value':'" + value + "'}")).expect(200);

    assertThat(http.read(topic, 0, "offset=40").strings("records", "value"))
        .hasSize(60)
        .containsOnly(value);
    assertThat(http.get("/v1/topics/" + topic).at("/partitions/0/sizeBytes").longValue())
        .isLessThan(20_000);
  }

  @Test
  void aRecordAboveTheTopicsSizeLimitIsRefused() {
    create("'max.message.bytes':1000");

    http.produce(topic, "{'value':1},{'value':'%s'}", "a".repeat(1_001))
        .refused(413, "record-too-large");
    http.produce(topic, copies(3, "{'value':'" + "a".repeat(800) + "'}")).expect(200);

    assertThat(http.highWatermarks(topic)).containsExactly(3);
  }

  @Test
  void aRequestTakesAHundredThousandRecordsAndNoMore() {
    http.createTopic(topic, 1);

    http.produce(topic, copies(100_001, "{'value':1}")).refused(422, "limit-exceeded");
    http.produce(topic, copies(100_000, "{'value':1}")).expect(200);

    assertThat(http.highWatermarks(topic)).containsExactly(100_000);
  }

  @Test
  void aRecordTakesAThousandHeadersAndNoMore() {
    http.createTopic(topic, 1);
    String header = "{'key':'h','value':'v'}";

    http.produce(topic, "{'value':1,'headers':[" + copies(1_001, header) + "]}")
        .refused(422, "limit-exceeded");
    http.produce(topic, "{'value':1,'headers':[" + copies(1_000, header) + "]}").expect(200);
  }

  @Test
  void nestingBeyondTheLimitIsRefused() {
    http.createTopic(topic, 1);

    http.produce(topic, "{'value':%s%s}", "[".repeat(501), "]".repeat(501))
        .refused(422, "limit-exceeded");
    http.produce(topic, "{'value':%s%s}", "[".repeat(490), "]".repeat(490)).expect(200);
  }

  private void create(String config) {
    http.post("/v1/topics", "{'name':'%s','config':{" + config + "}}", topic).expect(201);
  }

  private static String copies(int count, String element) {
    return String.join(",", Collections.nCopies(count, element));
  }
}
