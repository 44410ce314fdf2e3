package dev.sluice.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.KafkaTestBase;
import dev.sluice.testkit.OnKafka;
import dev.sluice.testkit.client.EventStreamReader;
import dev.sluice.testkit.client.TestResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Records and topics pass both ways between the API and Kafka's own clients. */
@OnKafka
class KafkaInteropTest extends KafkaTestBase {
  @ParameterizedTest
  @ValueSource(strings = {"none", "gzip", "snappy", "lz4", "zstd"})
  void aNativeRecordIsReadWithAllItsParts(String codec) {
    createNatively(
        1, Map.of("retention.ms", "-1", "compression.type", codec.replace("none", "producer")));
    var producer = nativeProducer(Map.of("compression.type", codec));
    var full = new ProducerRecord<>(topic, 0, 1_000L, "é", "{\"total\":19.90}");
    full.headers().add("h", "1".getBytes(UTF_8)).add("h", null).add("", new byte[0]);
    var unused = producer.send(full);
    done(producer.send(new ProducerRecord<>(topic, 0, 999L, "", (String) null)));

    TestResponse read = http.read(topic, 0, "").has("/nextOffset", "2");

    assertThat(read.text()).contains("{\"total\":19.90}");
    read.has("/records/0/key", "'é'")
        .has("/records/0/timestamp", "1000")
        .has(
            "/records/0/headers",
            "[{'key':'h','value':'1'},{'key':'h','value':null},{'key':'','value':''}]")
        .has(
            "/records/1",
            "{'topic':'%s','partition':0,'offset':1,'timestamp':999,'key':'','value':null}",
            topic);
  }

  @Test
  void aNativeConsumerGetsExactlyTheBytesThatWereSent() {
    http.post("/v1/topics", "{'name':'%s','config':{'retention.ms':-1}}", topic).expect(201);
    http.produce(
            topic,
            "{'key':'é','value':{'a': 19.90},'timestamp':5,'headers':[{'key':'ü','value':'1'},{'key':'ü','value':null}]},"
                + "{'value':null}")
        .expect(200);
    var consumer = nativeConsumer();
    consumer.assign(List.of(new TopicPartition(topic, 0)));

    var got = new ArrayList<ConsumerRecord<String, String>>();
    eventually()
        .until(
            () -> {
              consumer.poll(Duration.ofMillis(50)).forEach(got::add);
              return got.size() == 2;
            });

    assertThat(got).extracting(ConsumerRecord::key).containsExactly("é", null);
    assertThat(got).extracting(ConsumerRecord::value).containsExactly("{\"a\": 19.90}", null);
    assertThat(got.get(0).timestamp()).isEqualTo(5);
    assertThat(got.get(0).headers()).extracting(Header::key).containsExactly("ü", "ü");
    assertThat(got.get(0).headers())
        .extracting(Header::value)
        .containsExactly(new byte[] {'1'}, null);
  }

  @Test
  void aKeyLandsWhereKafkasProducerPutsIt() {
    http.createTopic(topic, 7);
    List<String> keys = IntStream.range(0, 200).mapToObj(i -> "user-€" + i * i).toList();
    var producer = nativeProducer(Map.of());
    var sent =
        keys.stream().map(key -> producer.send(new ProducerRecord<>(topic, key, "1"))).toList();

    TestResponse ours =
        http.produce(
            topic,
            keys.stream()
                .map("{'key':'%s','value':1}"::formatted)
                .collect(Collectors.joining(",")));

    assertThat(ours.ints("offsets", "partition"))
        .isEqualTo(sent.stream().map(each -> done(each).partition()).toList());
  }

  @Test
  void onlyCommittedRecordsAreReadAndPositionsPassOverTheRest() throws IOException {
    http.createTopic(topic, 1);
    var producer = nativeProducer(Map.of("transactional.id", topic));
    producer.initTransactions();
    try (var stream = new EventStreamReader(url, path + "/stream")) {
      var read = waiting(http.sendAsync(http.request(path + "/partitions/0/records?waitMs=30000")));
      begin(producer, "1");
      producer.abortTransaction();
      eventually()
          .untilAsserted(
              () -> http.read(topic, 0, "").has("/nextOffset", "2").has("/records", "[]"));
      assertWaiting(read);

      begin(producer, "2");
      http.produce(topic, "{'value':3}").has("/offsets/0/offset", "3");
      http.get(path + "/partitions/0").has("/lastStableOffset", "2").has("/highWatermark", "4");
      http.read(topic, 0, "")
          .has("/records", "[]")
          .has("/nextOffset", "2")
          .has("/highWatermark", "4");
      http.read(topic, 0, "offset=3").has("/records", "[]").has("/nextOffset", "3");
      producer.commitTransaction();

      assertThat(promptly(read).has("/nextOffset", "5").values()).containsExactly(2, 3);
      assertThat(stream.values(2)).containsExactly(2, 3);
      http.read(topic, 0, "offset=3&maxRecords=1").has("/nextOffset", "5");
    }
  }

  @Test
  void aTopicGrownElsewhereCanBeReadAtOnceAndSoonWritten() {
    http.createTopic(topic, 1);

    done(admin().createPartitions(Map.of(topic, NewPartitions.increaseTo(2))).all());
    done(nativeProducer(Map.of()).send(new ProducerRecord<>(topic, 1, null, "7")));

    assertThat(http.read(topic, 1, "").values()).containsExactly(7);
    http.fill(topic, 1, 0, 1);
  }

  @Test
  void aTopicDeletedElsewhereEndsItsWaitsAndItsSuccessorShowsNoneOfItsRecords() {
    http.createTopic(topic, 1);
    http.fill(topic, 0, 0, 3);
    assertThat(http.read(topic, 0, "").values()).containsExactly(0, 1, 2);
    var read =
        waiting(http.sendAsync(http.request(path + "/partitions/0/records?offset=3&waitMs=30000")));

    done(admin().deleteTopics(List.of(topic)).all());

    promptly(read).refused(404, "topic-not-found");
    http.produce(topic, "{'value':1}").refused(404, "topic-not-found");
    createNatively(1, Map.of());
    http.fill(topic, 0, 10, 14);
    assertThat(http.read(topic, 0, "").values()).containsExactly(10, 11, 12, 13);
  }

  @Test
  void requestsThatMeetADeletionOnTheirWayAreAnsweredPromptly() {
    http.createTopic(topic, 1);
    http.fill(topic, 0, 0, 1);
    done(admin().deleteTopics(List.of(topic)).all());
    eventually().until(() -> !done(admin().listTopics().names()).contains(topic));

    var write = http.postAsync(path + "/records", "{'records':[{'value':1}]}");
    var read = http.sendAsync(http.request(path + "/partitions/0/records"));

    assertThat(promptly(write).at("/code").stringValue())
        .isIn("topic-not-found", "engine-unavailable");
    promptly(read).refused(404, "topic-not-found");
  }

  @Test
  void backlogsInMorePartitionsThanThereAreConsumersAreReadWholeAndInOrder() {
    int partitions = 36;
    int each = 2_500;
    http.createTopic(topic, partitions);
    IntStream.range(0, partitions).forEach(partition -> http.fill(topic, partition, 0, each));

    for (int from = 0; from < each; from += 1_250) {
      List<Integer> expected = IntStream.range(from, from + 1_250).boxed().toList();
      String query = "/records?maxRecords=1250&offset=" + from;
      var reads =
          IntStream.range(0, partitions)
              .mapToObj(p -> http.sendAsync(http.request(path + "/partitions/" + p + query)))
              .toList();
      assertThat(reads).allSatisfy(read -> assertThat(read.join().values()).isEqualTo(expected));
    }
  }

  @Test
  void readersAtDifferentPacesEachGetAllOfOneBacklog() {
    http.createTopic(topic, 1);
    http.fill(topic, 0, 0, 30_000);

    var readers =
        Stream.of(700, 2_900, 9_000)
            .map(
                pace ->
                    CompletableFuture.supplyAsync(
                        () -> readAll(pace), task -> new Thread(task).start()))
            .toList();

    List<Integer> all = IntStream.range(0, 30_000).boxed().toList();
    assertThat(readers).allSatisfy(reader -> assertThat(reader.join()).isEqualTo(all));
  }

  private List<Integer> readAll(int pace) {
    var values = new ArrayList<Integer>();
    List<Integer> more;
    do {
      more =
          http.read(topic, 0, "maxRecords=" + pace + "&offset=" + values.size())
              .expect(200)
              .values();
    } while (values.addAll(more));
    return values;
  }

  private void begin(KafkaProducer<String, String> producer, String value) {
    producer.beginTransaction();
    done(producer.send(new ProducerRecord<>(topic, value)));
  }
}
