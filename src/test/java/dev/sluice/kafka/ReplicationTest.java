package dev.sluice.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.OnKafka;
import dev.sluice.testkit.TestServer;
import dev.sluice.testkit.client.MetricsScrape;
import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.client.TestConsumer;
import dev.sluice.testkit.client.TestResponse;
import dev.sluice.testkit.process.BrokerProcess;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Three brokers, of which one dies and comes back. Starting them is slow, so it is one story. */
@OnKafka
@Tag("long")
class ReplicationTest {
  private static final String STRICT = "/v1/topics/strict";
  private static final String NUMBERED = "?producer=p&epoch=0&sequence=0";

  @Test
  void belowMinInSyncReplicasAcksAllIsRefusedUntilTheBrokerIsBack(@TempDir Path folder) {
    List<BrokerProcess> brokers = BrokerProcess.cluster(folder, 3);
    brokers.forEach(broker -> broker.settings("replica.high.watermark.checkpoint.interval.ms=100"));
    BrokerProcess.startAll(brokers);
    try (var server =
        TestServer.start(
            "sluice.kafka.bootstrap-servers=" + BrokerProcess.bootstrapServers(brokers))) {
      TestClient http = server.client();
      http.createTopic("usual", 1)
          .has("/replicationFactor", "3")
          .has("/config/min.insync.replicas", "'2'");
      http.post("/v1/topics", "{'name':'strict','config':{'min.insync.replicas':3}}").expect(201);
      http.post("/v1/topics", "{'name':'lone','partitions':3,'replicationFactor':1}").expect(201);
      List<Integer> loneLeaders = http.get("/v1/topics/lone").ints("partitions", "leader");
      TestConsumer consumer = http.consumer("{'topics':['lone'],'sessionTimeoutMs':300000}");
      write(http, "", 1).expect(200);
      http.post("/v1/producers", "{'name':'p'}").expect(201);
      BrokerProcess leader = brokers.get(partition(http).at("/leader").asInt());
      // A successor that had not heard of it would name no end until the dead broker was back.
      eventually()
          .until(() -> brokers.stream().allMatch(each -> each.knowsHighWatermark("strict", 0, 1)));

      leader.kill();

      eventually().untilAsserted(() -> partition(http).has("/osr", "[%s]", leader.id()));
      eventually()
          .untilAsserted(
              () ->
                  MetricsScrape.of(http)
                      .has(3, "sluice_under_replicated_partitions")
                      .has(1, "sluice_offline_partitions"));
      for (String query : List.of("", "?acks=all", NUMBERED)) {
        eventually().untilAsserted(() -> assertTooFewReplicas(write(http, query, -1)));
      }
      eventually().untilAsserted(() -> http.produce("usual", "{'value':1}").expect(200));
      write(http, "?acks=1", 2).expect(200);
      assertOnlyTheLeaderlessPartitionStops(http, loneLeaders.indexOf(leader.id()));
      eventually().untilAsserted(() -> assertThat(consumer.poll().values()).containsExactly(7));
      assertOnlyItsLagIsUnknown(http, loneLeaders.indexOf(leader.id()));
      http.createTopic("meanwhile", 1).has("/replicationFactor", "3");
      eventually().untilAsserted(() -> http.read("strict", 0, "").expect(200));
      assertThat(values(http)).as("what is below the high watermark").containsExactly(1);

      leader.start();

      eventually().untilAsserted(() -> partition(http).has("/osr", "[]"));
      eventually().untilAsserted(() -> write(http, NUMBERED, 3).expect(200));
      eventually().untilAsserted(() -> assertThat(values(http)).containsExactly(1, 2, 3));
    } finally {
      brokers.forEach(BrokerProcess::close);
    }
  }

  private static void assertOnlyTheLeaderlessPartitionStops(TestClient http, int orphan) {
    int other = (orphan + 1) % 3;
    http.get("/v1/topics/lone/partitions/" + orphan)
        .has("/leader", "null")
        .has("/highWatermark", "null");
    http.produce("lone", "{'partition':%s,'value':1},{'partition':%s,'value':1}", other, orphan)
        .refused(503, "engine-unavailable")
        .has("/outcome", "'not-written'");
    http.read("lone", orphan, "").refused(503, "engine-unavailable").saying("no leader");
    http.fill("lone", other, 7, 8);
    assertThat(http.read("lone", other, "").values()).containsExactly(7);
  }

  private static void assertOnlyItsLagIsUnknown(TestClient http, int orphan) {
    eventually()
        .untilAsserted(
            () ->
                http.get("/v1/groups/default")
                    .has("/lag", "null")
                    .has("/offsets/" + orphan + "/lag", "null")
                    .has("/offsets/" + (orphan + 1) % 3 + "/lag", "1"));
  }

  private static void assertTooFewReplicas(TestResponse reply) {
    reply
        .refused(503, "not-enough-replicas")
        .has("/retriable", "true")
        .has("/outcome", "'not-written'")
        .saying("min.insync.replicas is 3");
    assertThat(reply.header("Retry-After")).isPresent();
  }

  private static TestResponse write(TestClient http, String query, int value) {
    return http.post(STRICT + "/records" + query, "{'records':[{'value':%s}]}", value);
  }

  private static TestResponse partition(TestClient http) {
    return http.get(STRICT + "/partitions/0").expect(200);
  }

  private static List<Integer> values(TestClient http) {
    return http.read("strict", 0, "").expect(200).values();
  }

  private static ConditionFactory eventually() {
    return Awaitility.await().pollInSameThread().atMost(Duration.ofSeconds(90));
  }
}
