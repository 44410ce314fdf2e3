package dev.sluice.behaviour;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.OnEmbedded;
import dev.sluice.testkit.SharedServerTestBase;
import dev.sluice.testkit.TestServer;
import dev.sluice.testkit.client.MetricsScrape;
import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.client.TestConsumer;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The settings that change what the API does, on a server where none is at its default. */
class ConfiguredServerTest {
  private static TestServer server;
  private static TestClient http;

  @BeforeAll
  static void start() {
    server =
        TestServer.start(
            "sluice.topics.auto-create=true",
            "sluice.limits.request-size=4KB",
            "sluice.limits.record-size=1KB",
            "sluice.limits.partitions=10",
            "sluice.metrics.max-topics=1",
            "sluice.limits.consumers=2",
            "sluice.limits.groups=1",
            "sluice.rest-v2.enabled=false");
    http = server.client();
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @Test
  void aProduceCreatesItsTopicButARefusedOneAndAReadDoNot() {
    http.read("fresh", 0, "").refused(404, "topic-not-found");
    http.produce("fresh", "{'vaule':1}").expect(400);
    http.get("/v1/topics/fresh").expect(404);

    http.produce("fresh", "{'value':1}").has("/offsets", "[{'partition':0,'offset':0}]");
  }

  @Test
  void kafkaRestV2IsGone() {
    for (String path :
        List.of(
            "/", "/topics", "/ready", "/consumers/g/instances/c/records", "/v3/api-docs/rest-v2")) {
      http.get(path).refused(404, "route-not-found");
    }
    assertThat(http.get("/swagger-ui/swagger-initializer.js").expect(200).text())
        .doesNotContain("rest-v2");
  }

  @Test
  void theSizeLimitsAreTheOperators() {
    http.createTopic("sizes", 1).has("/config/max.message.bytes", "'1024'");

    http.postBytes("/v1/topics/sizes/raw", new byte[1_025]).refused(413, "record-too-large");
    http.post("/v1/topics/sizes/raw?split=lines", "1\n".repeat(2_048) + "1")
        .refused(413, "request-too-large");
    http.post("/v1/topics/sizes/raw?split=lines", "1\n".repeat(2_048)).expect(200);
  }

  @Test
  @OnEmbedded
  void partitionsAreCountedAcrossTopicsAndFreedByADeletion() {
    http.createTopic("wide", 6);
    http.post("/v1/topics", "{'name':'wider','partitions':6}")
        .refused(422, "limit-exceeded")
        .saying("sluice.limits.partitions");
    http.patch("/v1/topics/wide", "{'partitions':11}").refused(422, "limit-exceeded");

    http.delete("/v1/topics/wide").expect(204);

    http.createTopic("wider", 6);
  }

  @Test
  void topicsBeyondTheLimitShareOneSeries() {
    http.produce("counted-1", "{'value':1}").expect(200);
    http.produce("counted-2", "{'value':1}").expect(200);

    SharedServerTestBase.eventually()
        .until(
            () ->
                MetricsScrape.of(http).value("sluice_produced_records_total{topic='(other)'}") > 0);
    var series = MetricsScrape.of(http).samples().keySet();
    assertThat(series)
        .filteredOn(each -> each.startsWith("sluice_produced_records"))
        .hasSizeLessThan(3);
    assertThat(series).filteredOn(each -> each.startsWith("sluice_topic_size")).hasSizeLessThan(3);
    http.delete("/v1/topics/counted-1").expect(204);
    http.delete("/v1/topics/counted-2").expect(204);
  }

  @Test
  void consumersAndGroupsAreLimited() {
    String member = "{'group':'only','topics':['any']}";
    TestConsumer first = http.consumer(member);
    http.post("/v1/consumers", "{'group':'another','topics':['any']}")
        .refused(422, "limit-exceeded")
        .saying("sluice.limits.groups");
    http.consumer(member);
    http.post("/v1/consumers", member)
        .refused(422, "limit-exceeded")
        .saying("sluice.limits.consumers");

    first.leave();

    http.consumer(member);
  }
}
