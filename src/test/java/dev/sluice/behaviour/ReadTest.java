package dev.sluice.behaviour;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.SharedServerTestBase;
import dev.sluice.testkit.TestServer;
import dev.sluice.testkit.client.TestResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ReadTest extends SharedServerTestBase {
  private final String records = "/v1/topics/" + topic + "/partitions/0/records";

  @BeforeEach
  void createTopic() {
    int segmentBytes = TestServer.ON_KAFKA ? 1 << 20 : 2048;
    http.post(
            "/v1/topics",
            "{'name':'%s','config':{'retention.ms':-1,'segment.bytes':%s}}",
            topic,
            segmentBytes)
        .expect(201);
  }

  @Test
  void aRecordComesWithItsPlaceInTheLog() {
    http.produce(topic, "{'key':'k','value':{'n':1},'timestamp':1000}").expect(200);

    read("")
        .has(
            "",
            "{'records':[{'topic':'%s','partition':0,'offset':0,'timestamp':1000,'key':'k',"
                + "'value':{'n':1}}],'nextOffset':1,'highWatermark':1}",
            topic);
  }

  @Test
  void aReadTakesFiveHundredRecordsUnlessToldOtherwise() {
    for (int from = 0; from < 600; from += 100) {
      http.fill(topic, 0, from, from + 100);
    }

    assertThat(read("").has("/nextOffset", "500").has("/highWatermark", "600").values())
        .isEqualTo(IntStream.range(0, 500).boxed().toList());
    assertThat(read("offset=298&maxRecords=3").has("/nextOffset", "301").values())
        .containsExactly(298, 299, 300);
  }

  @Test
  void maxBytesCountsKeysValuesAndHeadersButNeverHoldsBackTheFirstRecord() {
    String tenBytes = "{'key':'kk','value':1234,'headers':[{'key':'h','value':'vvv'}]}";
    http.produce(topic, String.join(",", tenBytes, tenBytes, tenBytes)).expect(200);

    assertThat(read("maxBytes=1").values()).hasSize(1);
    assertThat(read("maxBytes=19").values()).hasSize(1);
    assertThat(read("maxBytes=20").values()).hasSize(2);
  }

  @Test
  void theEndIsEmptyAndAnythingOutsideTheLogSaysWhereTheLogIs() {
    http.fill(topic, 0, 0, 5);
    http.deleteRecords(topic, 0, 2);

    read("offset=5").has("/records", "[]").has("/nextOffset", "5");
    for (String outside : List.of("offset=1", "offset=6")) {
      http.read(topic, 0, outside)
          .refused(422, "offset-out-of-range")
          .has("/logStartOffset", "2")
          .has("/highWatermark", "5");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "1970-01-01T00:00:00Z, 0",
    "1970-01-01T00:00:01Z, 0",
    "1970-01-01T00:00:01.0000001Z, 1",
    "1970-01-01T00:00:02Z, 1",
    "1970-01-01T02:00:03.5%2B02:00, 3"
  })
  void aTimeFindsTheFirstRecordAtOrAfterIt(String time, int offset) {
    for (int timestamp : List.of(1_000, 3_000, 2_000, 4_000)) {
      http.produce(topic, "{'value':0,'timestamp':%s}", timestamp).expect(200);
    }

    read("time=" + time).has("/records/0/offset", "%s", offset);
  }

  @Test
  void aTimeAfterEveryRecordFindsTheEnd() {
    http.fill(topic, 0, 0, 2);

    read("time=2999-01-01T00:00:00Z").has("/records", "[]").has("/nextOffset", "2");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "offset=0&time=2030-01-01T00:00:00Z",
        "time=yesterday",
        "offset=first",
        "maxRecords=0",
        "waitMs=-1",
        "valueFormat=xml",
        "ofset=1"
      })
  void aQueryThatMakesNoSenseIsRefused(String query) {
    http.read(topic, 0, query).refused(400, "invalid-request");
  }

  @ParameterizedTest
  @ValueSource(strings = {"waitMs=60001", "maxRecords=100001", "maxBytes=67108865"})
  void aNumberAboveItsLimitIsRefusedAndNotClamped(String query) {
    http.read(topic, 0, query).refused(422, "limit-exceeded");
  }

  @Test
  void aMissingTopicOrPartitionIsNamed() {
    http.read(unique("missing"), 0, "").refused(404, "topic-not-found");
    http.read(topic, 1, "").refused(404, "partition-not-found");
  }

  @Test
  void aWaitingReadReturnsWithTheFirstRecord() {
    var read = waiting(longRead());

    http.fill(topic, 0, 7, 8);

    assertThat(promptly(read).values()).containsExactly(7);
  }

  @Test
  void aWaitThatFindsNothingEndsEmptyOnceItsTimeIsUp() {
    long start = System.nanoTime();

    read("waitMs=200").has("/records", "[]").has("/nextOffset", "0");

    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(190));
  }

  @Test
  void deletingTheTopicEndsAWaitingRead() {
    var read = waiting(longRead());

    http.delete("/v1/topics/" + topic).expect(204);

    promptly(read).refused(404, "topic-not-found");
  }

  @Test
  void moreWaitingReadsThanTheServerHasThreadsDelayNoProduce() {
    List<CompletableFuture<TestResponse>> reads =
        Stream.generate(this::longRead).limit(250).toList();
    assertWaiting(reads.get(249));

    promptly(http.postAsync("/v1/topics/" + topic + "/records", "{'records':[{'value':7}]}"))
        .expect(200);

    assertThat(reads).allSatisfy(read -> assertThat(promptly(read).values()).containsExactly(7));
  }

  private CompletableFuture<TestResponse> longRead() {
    return http.sendAsync(http.request(records + "?waitMs=30000"));
  }

  private TestResponse read(String query) {
    return http.read(topic, 0, query).expect(200);
  }
}
