package dev.sluice.bench;

import java.util.List;

/** Produce: 500 records a request on 8 connections, to 4 partitions. */
final class ProduceScenario implements BenchScenario {
  static final int CONNECTIONS = 8;
  static final int PARTITIONS = 4;

  private static final String FIGURE = "produce";
  private static final String KAFKA = "Kafka produce";

  /** Kafka's tool takes a number of records, not a time, so the last rate sizes the next run. */
  private double kafkaRate = 700_000;

  @Override
  public String name() {
    return FIGURE;
  }

  @Override
  public void measure(BenchHarness harness) {
    harness.compareWithKafka(
        ProduceLoad.batched(harness.sluice(), FIGURE, FIGURE, PARTITIONS)::measure,
        () -> tool(harness, KAFKA));
  }

  /** Kafka's own producer, with {@code acks=1}. */
  KafkaWorkload tool(BenchHarness harness, String figure) {
    KafkaBaseline kafka = harness.kafka();
    return new KafkaWorkload(
        run -> {
          String topic = kafka.createTopic(PARTITIONS);
          long records = (long) (kafkaRate * run.length().toMillis() / 1000);
          Throughput work = kafka.measure(run, figure, () -> kafka.produce(topic, records));
          kafkaRate = work.perSecond();
          if (!run.isWarmup()) {
            kafka.checkHolds(topic, PARTITIONS, work.count());
          }
          kafka.deleteTopic(topic);
        },
        () -> {});
  }

  @Override
  public List<PerformanceTarget> targets(BenchResults results) {
    return List.of(
        PerformanceTarget.atLeast(
                "Produce, 500 records a request",
                results.bar(FIGURE, "Sluice"),
                results.bar(KAFKA, "Kafka"),
                1.0)
            .aimingFor(1.5));
  }
}
