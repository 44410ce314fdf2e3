package dev.sluice.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.KafkaTestBase;
import dev.sluice.testkit.OnKafka;
import dev.sluice.testkit.TestServer;
import dev.sluice.testkit.client.RestV2Client;
import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.client.TestConsumer;
import dev.sluice.testkit.client.TestProducer;
import dev.sluice.testkit.client.TestResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

/** What a broker with Kafka's default settings would delete, forget or bring back by itself. */
@OnKafka
class KafkaLossTest extends KafkaTestBase {
  @Test
  void aRecordThatRetentionWouldDeleteAtOnceIsRefusedOnEveryRoute() {
    http.createTopic(topic, 1);
    TestProducer producer = TestProducer.named(http, topic);
    Instant now = Instant.now();
    long monthAgo = now.minus(Duration.ofDays(30)).toEpochMilli();

    for (long timestamp : List.of(monthAgo, now.getEpochSecond())) {
      String records = "{'value':1},{'value':2,'timestamp':" + timestamp + "}";
      String writes = "{'writes':[{'topic':'" + topic + "','records':[" + records + "]}]}";
      for (TestResponse reply :
          List.of(
              http.produce(topic, records),
              http.post(path + "/records?acks=0", "{'records':[" + records + "]}"),
              producer.produce(0, topic, records),
              producer.transact(0, writes))) {
        reply
            .refused(422, "limit-exceeded")
            .has("/outcome", "'not-written'")
            .saying("Record 1", "retention.ms");
      }
      assertThat(new RestV2Client(http).produce(topic, "json", records).expect(422).text())
          .contains("retention.ms");
    }

    assertThat(http.highWatermarks(topic)).containsExactly(0);
  }

  @Test
  void anOldRecordIsTakenWhereKafkaWouldKeepIt() {
    long monthAgo = Instant.now().minus(Duration.ofDays(30)).toEpochMilli();
    for (String config :
        List.of(
            "'retention.ms':-1",
            "'retention.ms':" + Duration.ofDays(31).toMillis(),
            "'retention.ms':'" + Long.MAX_VALUE + "'",
            "'cleanup.policy':'compact'",
            "'message.timestamp.type':'LogAppendTime'")) {
      String name = unique("kept");
      http.post("/v1/topics", "{'name':'%s','config':{" + config + "}}", name).expect(201);
      http.produce(name, "{'key':'k','value':1,'timestamp':%s}", monthAgo).expect(200);
    }
  }

  @Test
  void aTopicThatIsDeletedWhileItIsWrittenAndReadStaysDeleted() {
    http.createTopic(topic, 1);
    TestProducer producer = TestProducer.named(http, topic);
    producer.produce(0, topic, "{'value':1}").expect(200);
    http.post(path + "/records?acks=1", "{'records':[{'value':1}]}").expect(200);
    http.fill(topic, 0, 0, 1);
    TestConsumer consumer = http.consumer("{'group':'%s','topics':['%s']}", group, topic);
    consumer.poll();
    CompletableFuture<TestResponse> poll = waiting(consumer.pollWith("'waitMs':1500"));
    var read =
        waiting(http.sendAsync(http.request(path + "/partitions/0/records?offset=4&waitMs=1500")));
    http.read(topic, 0, "").expect(200); // So the replica's knowledge of the topic is fresh.

    done(admin().deleteTopics(List.of(topic)).all());
    eventually().until(() -> !exists());
    String one = "{'records':[{'value':2}]}";
    List<CompletableFuture<TestResponse>> writes =
        List.of(
            http.postAsync(path + "/records", one),
            http.postAsync(path + "/records?acks=1", one),
            http.postAsync(path + "/records" + producer.query(1), one));

    writes.forEach(write -> write.join().refused(404, "topic-not-found"));
    CompletableFuture.allOf(poll, read).join();
    http.produce(topic, "{'value':3}").refused(404, "topic-not-found");
    assertThat(exists()).isFalse();
    consumer.leave();
  }

  @Test
  void anyReplicaRenewsKafkasCopyOfAQuietGroupAndLeavesWhatANativeConsumerMoved() {
    var lost = new TopicPartition(topic, 0);
    var moved = new TopicPartition(topic, 1);
    try (var server = TestServer.start()) {
      TestClient client = server.client();
      client.createTopic(topic, 2);
      client.fill(topic, 0, 0, 5);
      client.fill(topic, 1, 0, 5);
      client
          .put(
              "/v1/groups/" + group + "/offsets",
              "{'offsets':[{'topic':'%s','partition':0,'offset':2,'metadata':'m'},{'topic':'%s','partition':1,'offset':3}]}",
              topic,
              topic)
          .expect(200);
      eventually().until(() -> copy().size() == 2);

      // A renewal reads Kafka's copy and then writes it, so it would undo a move in between.
      // After the restart the group's shard has no owner.
      server.restart(
          () -> {
            done(
                admin()
                    .alterConsumerGroupOffsets(group, Map.of(moved, new OffsetAndMetadata(1)))
                    .all());
            done(admin().deleteConsumerGroupOffsets(group, Set.of(lost)).all()); // As expiry does.
          });

      eventually().until(() -> copy().containsKey(lost));
      assertThat(copy())
          .isEqualTo(Map.of(lost, new OffsetAndMetadata(2, "m"), moved, new OffsetAndMetadata(1)));
    }
  }

  private Map<TopicPartition, OffsetAndMetadata> copy() {
    return done(admin().listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata());
  }

  private boolean exists() {
    return done(admin().listTopics().names()).contains(topic);
  }
}
