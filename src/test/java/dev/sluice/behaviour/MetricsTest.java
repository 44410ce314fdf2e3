package dev.sluice.behaviour;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.OnEmbedded;
import dev.sluice.testkit.SharedServerTestBase;
import dev.sluice.testkit.client.MetricsScrape;
import dev.sluice.testkit.client.TestConsumer;
import dev.sluice.testkit.client.TestProducer;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

@Isolated("It reads counters of the whole server")
class MetricsTest extends SharedServerTestBase {
  /** A key of 1 byte, a value of 4 and a header of 1 + 2. */
  private static final String EIGHT_BYTES =
      "{'key':'k','value':1234,'headers':[{'key':'h','value':'hi'}]}";

  @Test
  void recordsAndBytesAreCountedInAndOutUntilTheTopicIsDeleted() {
    http.createTopic(topic, 1);
    TestConsumer consumer = http.consumer("{'topics':['%s']}", topic);
    var poll = waiting(consumer.pollWith("'waitMs':30000"));
    http.produce(topic, EIGHT_BYTES).expect(200);
    promptly(poll).expect(200);
    http.produce(topic, EIGHT_BYTES + "," + EIGHT_BYTES).expect(200);
    http.produce(topic, "{'partition':9,'value':1}").expect(404);
    assertThat(http.read(topic, 0, "").values()).hasSize(3);

    scrapeUntil(
        now ->
            now.has(3, "sluice_produced_records_total{topic='%s'}", topic)
                .has(24, "sluice_produced_bytes_total{topic='%s'}", topic)
                .has(4, "sluice_consumed_records_total{topic='%s'}", topic)
                .has(32, "sluice_consumed_bytes_total{topic='%s'}", topic));

    consumer.leave();
    http.delete("/v1/topics/" + topic).expect(204);
    scrapeUntil(now -> now.has(1, "sluice_survey_up{part='topics'}").lacks(topic));
  }

  @Test
  void aRepeatedTransactionIsCountedOnce() {
    http.createTopic(topic, 1);
    TestProducer producer = TestProducer.named(http, unique("producer"));
    String body = "{'writes':[{'topic':'%s','records':[{'value':1},{'value':2}]}]}";

    producer.transact(0, body, topic).expect(200);
    producer.transact(0, body, topic).expect(200).has("/duplicate", "true");
    http.produce(topic, "{'value':3}").expect(200);

    scrapeUntil(now -> now.has(3, "sluice_produced_records_total{topic='%s'}", topic));
  }

  @Test
  void aGroupShowsItsLagAndMembersUntilItIsDeleted() {
    http.createTopic(topic, 1);
    http.fill(topic, 0, 0, 10);
    TestConsumer consumer =
        http.consumer("{'group':'%s','topics':['%s'],'autoCommit':false}", group, topic);
    assertThat(consumer.poll(4).values()).hasSize(4);
    scrapeUntil(
        now ->
            now.has(10, "sluice_group_lag_records{group='%s'}", group)
                .has(1, "sluice_group_members{group='%s'}", group));

    consumer.commit().expect(200);
    consumer.leave();
    http.fill(topic, 0, 10, 12);
    scrapeUntil(
        now ->
            now.has(8, "sluice_group_lag_records{group='%s'}", group)
                .has(0, "sluice_group_members{group='%s'}", group));

    http.delete("/v1/groups/" + group).expect(204);
    scrapeUntil(now -> now.has(1, "sluice_survey_up{part='groups'}").lacks(group));
  }

  @Test
  void refusalsEvictionsRebalancesAndLatencyAreCounted() {
    String refusals = "sluice_refusals_total{code='topic-exists',status='409'}";
    String evictions = "sluice_evictions_total{reason='replaced'}";
    String produces = "sluice_produce_seconds_count{acks='1'}";
    String member = "{'group':'%s','name':'twin','topics':['%s']}";
    http.createTopic(topic, 1);
    MetricsScrape before = MetricsScrape.of(http);

    http.post("/v1/topics", "{'name':'%s'}", topic).expect(409);
    http.consumer(member, group, topic);
    http.consumer(member, group, topic).leave();
    http.post("/v1/topics/" + topic + "/records?acks=1", "{'records':[{'value':1}]}").expect(200);

    int generations = http.get("/v1/groups/" + group).at("/generation").asInt();
    scrapeUntil(
        now -> {
          now.has(before.value(refusals) + 1, refusals).has(before.value(evictions) + 1, evictions);
          assertThat(now.value(produces)).isGreaterThan(before.value(produces));
          // Consumers that other tests left may be evicted meanwhile.
          assertThat(now.value("sluice_rebalances_total") - before.value("sluice_rebalances_total"))
              .isGreaterThanOrEqualTo(generations)
              .isPositive();
        });
  }

  @Test
  @OnEmbedded
  void theDiskItsSyncsAndATopicsSizeAreShown() {
    http.createTopic(topic, 1);
    http.fill(topic, 0, 0, 10);
    long size = http.get("/v1/topics/" + topic).at("/partitions/0/sizeBytes").asLong();

    scrapeUntil(
        now -> {
          now.has(256 << 20, "sluice_disk_floor_bytes")
              .has(0, "sluice_under_replicated_partitions");
          assertThat(now.value("sluice_topic_size_bytes{topic='%s'}", topic))
              .isEqualTo((double) size)
              .isPositive();
          assertThat(now.value("sluice_disk_free_bytes"))
              .isBetween(1.0, now.value("sluice_disk_size_bytes"));
          assertThat(now.value("sluice_fsync_seconds_sum")).isPositive();
        });
  }

  private void scrapeUntil(Consumer<MetricsScrape> check) {
    eventually().untilAsserted(() -> check.accept(MetricsScrape.of(http)));
  }
}
