package dev.sluice.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.kafka.client.KafkaFailures;
import dev.sluice.testkit.ConsumerTestBase;
import dev.sluice.testkit.OnKafka;
import dev.sluice.testkit.client.RestV2Client;
import dev.sluice.testkit.client.TestConsumer;
import dev.sluice.testkit.process.SharedBroker;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How a group relates to Kafka's own group of the same name. */
@OnKafka
class NativeGroupsTest extends ConsumerTestBase {
  private final TopicPartition partition = new TopicPartition(topic, 0);
  private final KafkaConsumer<byte[], byte[]> nativeConsumer =
      new KafkaConsumer<>(
          Map.of(
              "bootstrap.servers",
              SharedBroker.get().address(),
              "group.id",
              group,
              "enable.auto.commit",
              false),
          new ByteArrayDeserializer(),
          new ByteArrayDeserializer());

  @AfterEach
  void closeNativeConsumer() {
    nativeConsumer.close();
  }

  @Test
  void aCommitBecomesKafkasOffsetUntilTheGroupIsDeleted() {
    topicWith(1, 3);
    TestConsumer consumer = member();

    consumer
        .post(
            "commit", "{'offsets':[{'topic':'%s','partition':0,'offset':2,'metadata':'m'}]}", topic)
        .expect(200);

    eventually().until(this::kafkasOffset, new OffsetAndMetadata(2, "m")::equals);
    consumer.leave();
    http.delete(groupPath).expect(204);
    assertThat(kafkasOffset()).isNull();
  }

  @Test
  void aGroupThatIsNewToSluiceStartsFromKafkasOffsets() {
    topicWith(1, 3);
    nativeConsumer.commitSync(Map.of(partition, new OffsetAndMetadata(2)));
    http.get(groupPath).refused(404, "group-not-found");

    assertThat(member().poll().values()).containsExactly(2);
  }

  @ParameterizedTest
  @CsvSource({"earliest,0", "latest,10"})
  void aCommitBeyondTheEndIsResetAndReportedUntilThatIsAcknowledged(String policy, int start) {
    commitFiftyOfTen();
    TestConsumer consumer = member("'autoOffsetReset':'" + policy + "'");
    String before = consumer.cursor();
    String reset = "[{'topic':'%s','partition':0,'from':50,'to':%s}]";
    http.get(groupPath).has("/lag", "%s", 10 - start);

    http.fill(topic, 0, 10, 60);

    assertThat(consumer.poll().has("/reset", reset, topic, start).values())
        .isEqualTo(IntStream.range(start, 60).boxed().toList());
    consumer.pollFrom(before).has("/reset", reset, topic, start);
    consumer.poll().lacks("/reset");
  }

  @Test
  void withNoResetACommitBeyondTheEndFailsThePollUntilASeek() {
    commitFiftyOfTen();
    TestConsumer consumer = member("'autoOffsetReset':'none'");

    consumer.pollFrom(consumer.cursor()).refused(422, "offset-out-of-range").saying("50");

    consumer.seek(offsets(0, 9)).expect(200);
    assertThat(consumer.poll().values()).containsExactly(9);
  }

  @Test
  void anInstanceIsResetToo() {
    commitFiftyOfTen();

    assertThat(new RestV2Client(http).subscribed(group, topic, "").values()).hasSize(10);
  }

  @Test
  void aCommitBehindAnOpenTransactionIsNotBeyondTheEnd() {
    topicWith(1, 2);
    Map<String, Object> settings =
        Map.of("bootstrap.servers", SharedBroker.get().address(), "transactional.id", group);
    try (var open = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      open.initTransactions();
      open.beginTransaction();
      KafkaFailures.await(open.send(new ProducerRecord<>(topic, "2")));
      nativeConsumer.commitSync(Map.of(partition, new OffsetAndMetadata(3)));

      member().poll().lacks("/reset").has("/records", "[]");

      assertThat(committed()).isEqualTo(Map.of(0, 3));
      open.abortTransaction();
    }
  }

  @Test
  void aGroupThatSluiceKnowsKeepsItsOwnOffsets() {
    topicWith(1, 3);
    http.put(groupPath + "/offsets", offsets(0, 1)).expect(200);
    eventually().until(this::kafkasOffset, Objects::nonNull);

    nativeConsumer.commitSync(Map.of(partition, new OffsetAndMetadata(3)));

    assertThat(member().poll().values()).containsExactly(1, 2);
  }

  @Test
  void aGroupThatNativeConsumersAreInCannotBeJoinedOrReset() {
    topicWith(1, 1);
    nativeConsumer.subscribe(List.of(topic));
    eventually()
        .until(
            () -> {
              nativeConsumer.poll(Duration.ofMillis(20));
              return !nativeConsumer.assignment().isEmpty();
            });

    http.post("/v1/consumers", "{'group':'%s','topics':['%s']}", group, topic)
        .refused(409, "subscription-conflict")
        .saying("Native Kafka consumers");
    http.put(groupPath + "/offsets", offsets(0, 1)).refused(409, "group-active");
  }

  private void commitFiftyOfTen() {
    topicWith(1, 10);
    nativeConsumer.commitSync(Map.of(partition, new OffsetAndMetadata(50)));
  }

  private OffsetAndMetadata kafkasOffset() {
    return nativeConsumer.committed(Set.of(partition)).get(partition);
  }
}
