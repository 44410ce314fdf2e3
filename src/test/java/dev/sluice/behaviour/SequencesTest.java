package dev.sluice.behaviour;

import static dev.sluice.testkit.client.TestProducer.assertRepeats;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.SharedServerTestBase;
import dev.sluice.testkit.client.TestJson;
import dev.sluice.testkit.client.TestProducer;
import dev.sluice.testkit.client.TestResponse;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Producers, and produce with a sequence. */
class SequencesTest extends SharedServerTestBase {
  private static final String ONE = "{'value':1}";

  private final String name = unique("producer");
  private final TestProducer producer = TestProducer.named(http, name);
  private final String recordsPath = "/v1/topics/" + topic + "/records";

  @BeforeEach
  void createTopic() {
    http.createTopic(topic, 3);
  }

  @Test
  void aNameIsTheProducerAndWithoutOneEachGetsAnId() {
    TestProducer unnamed = TestProducer.open(http, "");

    assertThat(producer.id()).isEqualTo(name);
    assertThat(unnamed.id()).matches("[\\w-]+").isNotEqualTo(TestProducer.open(http, "{}").id());
    unnamed.produce(0, topic, ONE).expect(200);
    http.get(unnamed.path()).has("", "{'producer':'%s','epoch':0,'nextSequence':1}", unnamed.id());
    http.post("/v1/producers", "{'name':'%s'}", unnamed.id()).invalid("name");
    http.post("/v1/producers", "{'name':'a b'}").invalid("name");
  }

  @Test
  void theLastFiveAreAnsweredAgainAndOthersAreToldTheNextSequence() {
    List<TestResponse> first =
        IntStream.range(0, 7).mapToObj(i -> producer.produce(i, topic, valued(i))).toList();

    for (int i = 2; i < 7; i++) {
      assertRepeats(producer.produce(i, topic, valued(i)), first.get(i));
    }
    producer
        .produce(1, topic, valued(1))
        .refused(409, "duplicate-sequence")
        .has("/nextSequence", "7");
    producer
        .produce(8, topic, ONE)
        .refused(409, "out-of-order-sequence")
        .has("/nextSequence", "7")
        .has("/outcome", "'not-written'");
    assertThat(recordsInTopic()).isEqualTo(14);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'key':'k','value':2}",
        "{'key':'k','value':1.0}",
        "{'key':'j','value':1}",
        "{'value':1}",
        "{'key':'k','value':1,'partition':0}",
        "{'key':'k','value':1,'partition':1}",
        "{'key':'k','value':1,'partition':2}",
        "{'key':'k','value':1,'timestamp':5}",
        "{'key':'k','value':1,'headers':[{'key':'h'}]}",
        "{'key':'k','value':1},{'key':'k','value':1}"
      })
  void otherRecordsUnderARecentSequenceAreRefused(String records) {
    producer.produce(0, topic, "{'key':'k','value':1}").expect(200);

    producer.produce(0, topic, records).refused(409, "sequence-reused");
    assertThat(recordsInTopic()).isEqualTo(1);
  }

  @Test
  void theSameRecordsForAnotherTopicAreAnotherRequest() {
    producer.produce(0, topic, ONE).expect(200);

    producer.produce(0, unique("missing"), ONE).refused(409, "sequence-reused");
  }

  @Test
  void aRetryIsKnownWhateverItsLayoutAndEncoding() throws IOException {
    TestResponse first = producer.produce(0, topic, "{'key':'é','value':[1, 2]},{'value':3}");
    String path = recordsPath + producer.query(0);
    String other =
        TestJson.text("{ 'records': [ {'value': [1, 2], 'key': 'é'},\r\n {'value': 3} ] }");
    var zipped = new ByteArrayOutputStream();
    try (var gzip = new GZIPOutputStream(zipped)) {
      gzip.write(other.getBytes(UTF_8));
    }

    assertRepeats(http.postBytes(path, other.getBytes(UTF_16)), first);
    assertRepeats(http.postBytes(path, zipped.toByteArray(), "Content-Encoding", "gzip"), first);
  }

  @Test
  void aRetryIsKnownWhateverHasBecomeOfItsTopic() {
    String records = "{'key':'abc','value':'0123456789'},{'value':2},{'value':3,'partition':2}";
    String topicPath = "/v1/topics/" + topic;
    TestResponse first = producer.produce(0, topic, records);

    http.patch(topicPath, "{'partitions':7}").expect(200);
    assertRepeats(producer.produce(0, topic, records), first);
    http.patch(topicPath, "{'config':{'max.message.bytes':5,'cleanup.policy':'compact'}}")
        .expect(200);
    assertRepeats(producer.produce(0, topic, records), first);
    http.delete(topicPath).expect(204);
    assertRepeats(producer.produce(0, topic, records), first);
    producer.produce(1, topic, records).refused(404, "topic-not-found");
    http.createTopic(topic, 1);
    assertRepeats(producer.produce(0, topic, records), first);
    assertThat(recordsInTopic()).isZero();
  }

  @Test
  void aSequenceOutlivesItsRecords() {
    TestResponse first = producer.produce(0, topic, "{'value':1,'partition':0}");
    http.deleteRecords(topic, 0, 1);

    assertRepeats(producer.produce(0, topic, "{'value':1,'partition':0}"), first);
  }

  @Test
  void aRawBodyTakesASequenceToo() {
    String path = "/v1/topics/" + topic + "/raw" + producer.query(0) + "&split=lines";
    TestResponse first = http.post(path, "a\nb\n");

    assertRepeats(http.post(path, "a\r\nb"), first);
    http.post(path + "&key=k", "a\nb\n").refused(409, "sequence-reused");
    assertThat(recordsInTopic()).isEqualTo(2);
  }

  @Test
  void aRefusedRequestDoesNotUseUpItsNumber() {
    producer.produce(0, topic, ONE + ",{'vaule':1}").invalid("records[1].vaule");
    producer.produce(0, topic, "{'value':1,'partition':3}").refused(404, "partition-not-found");

    producer.produce(0, topic, ONE).expect(200).has("/duplicate", "false");
    assertThat(recordsInTopic()).isEqualTo(1);
  }

  @Test
  void aSequenceImpliesAcksAll() {
    http.post(recordsPath + producer.query(0) + "&acks=0", "{'records':[" + ONE + "]}")
        .expect(200)
        .has("/offsets/0/offset", "0");

    assertThat(recordsInTopic()).isEqualTo(1);
  }

  @Test
  void openingANameAgainFencesTheOldHolderAndTheSequenceGoesOn() {
    TestResponse first = producer.produce(0, topic, ONE);
    long epoch = producer.epoch() + 1;

    http.post("/v1/producers", "{'name':'%s'}", name)
        .has("", "{'producer':'%s','epoch':%s,'nextSequence':1}", name, epoch);

    for (int sequence = 0; sequence < 3; sequence++) {
      producer.produce(sequence, topic, ONE).refused(409, "producer-fenced");
    }
    var successor = new TestProducer(http, name, epoch);
    assertRepeats(successor.produce(0, topic, ONE), first);
    successor.produce(1, topic, ONE).expect(200);
    new TestProducer(http, name, epoch + 1).produce(2, topic, ONE).invalid("epoch");
  }

  @Test
  void aDeletedNameStartsOverUnderAHigherEpoch() {
    producer.produce(0, topic, ONE).expect(200);
    http.delete(producer.path()).expect(204);

    http.get(producer.path()).refused(404, "producer-not-found");
    http.delete(producer.path()).refused(404, "producer-not-found");
    producer.produce(1, topic, ONE).refused(404, "producer-not-found");
    TestProducer successor = TestProducer.named(http, name);
    assertThat(successor.epoch()).isGreaterThan(producer.epoch());
    producer.produce(0, topic, ONE).refused(409, "producer-fenced");
    successor.produce(0, topic, ONE).has("/duplicate", "false");
  }

  @ParameterizedTest
  @CsvSource({
    "producer=p&epoch=0, sequence",
    "producer=p&sequence=0, epoch",
    "sequence=0&epoch=0, producer",
    "producer=&epoch=0&sequence=0, producer",
    "producer=p&epoch=x&sequence=0, epoch",
    "producer=p&epoch=0&sequence=-1, sequence"
  })
  void theThreeParametersComeTogether(String query, String field) {
    http.post(recordsPath + "?" + query, "{'records':[" + ONE + "]}").invalid(field);
  }

  @Test
  void concurrentCopiesAreWrittenOnceAndAllGetTheSameOffsets() {
    for (int sequence = 0; sequence < 10; sequence++) {
      String path = recordsPath + producer.query(sequence);
      List<CompletableFuture<TestResponse>> copies =
          IntStream.range(0, 6)
              .mapToObj(i -> http.postAsync(path, "{'records':[" + ONE + "]}"))
              .toList();

      var byDuplicate =
          copies.stream()
              .map(copy -> copy.join().expect(200))
              .collect(Collectors.partitioningBy(reply -> reply.at("/duplicate").booleanValue()));
      assertThat(byDuplicate.get(false)).hasSize(1);
      byDuplicate.get(true).forEach(copy -> assertRepeats(copy, byDuplicate.get(false).get(0)));
    }
    assertThat(recordsInTopic()).isEqualTo(10);
  }

  private static String valued(int value) {
    return "{'value':" + value + "},{'value':" + value + "}";
  }

  private int recordsInTopic() {
    return IntStream.range(0, http.highWatermarks(topic).size())
        .map(partition -> http.read(topic, partition, "").expect(200).at("/records").size())
        .sum();
  }
}
