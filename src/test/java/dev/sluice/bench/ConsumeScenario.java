package dev.sluice.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.ToIntFunction;

/**
 * One consumer reads a topic from its start, again and again, one poll at a time. It reads each
 * response whole, takes the cursor and counts the records. Like Kafka's tool, it does not parse
 * their values; a second figure is for a client that tokenizes everything with Jackson.
 */
final class ConsumeScenario implements BenchScenario {
  static final String TOPIC = "consume";
  private static final String TOKENIZED = "consume with Jackson";
  private static final String KAFKA = "Kafka consume";

  @Override
  public String name() {
    return TOPIC;
  }

  @Override
  public void measure(BenchHarness harness) {
    BenchServer server = harness.sluice();
    long records = fill(harness, server);
    harness.compareWithKafka(
        run -> measure(harness, server, run, name(), records), () -> tool(harness, KAFKA));
    harness.repeat(
        run ->
            server.measure(
                run,
                TOKENIZED,
                "record",
                () ->
                    Throughput.repeatFor(
                        run.length().dividedBy(2),
                        () -> readAll(harness, server, records, BenchConsumer::tokenizeRecords))));
    server.deleteTopic(TOPIC);
  }

  /** Creates and fills the topic, and says how many records it has. */
  static long fill(BenchHarness harness, BenchServer server) {
    server.createTopic(TOPIC, ProduceScenario.PARTITIONS);
    return server.fill(Payloads.batches(TOPIC, Payloads.VALUE_BYTES), records(harness));
  }

  /** One run of the consumer, on a topic that is filled. It says how many records it read. */
  static long measure(
      BenchHarness harness, BenchServer server, BenchRun run, String figure, long records) {
    return server.measure(
        run,
        figure,
        "record",
        () ->
            Throughput.repeatFor(
                run.length(),
                () -> readAll(harness, server, records, BenchConsumer::countRecords)));
  }

  /** Kafka's own consumer. */
  static KafkaWorkload tool(BenchHarness harness, String figure) {
    KafkaBaseline kafka = harness.kafka();
    String topic = kafka.createTopic(ProduceScenario.PARTITIONS);
    long records = kafka.produce(topic, records(harness)).count();
    return new KafkaWorkload(
        run ->
            kafka.measure(
                run,
                figure,
                () -> Throughput.repeatFor(run.length(), () -> kafka.consume(topic, records))),
        () -> kafka.deleteTopic(topic));
  }

  @Override
  public List<PerformanceTarget> targets(BenchResults results) {
    return List.of(
        PerformanceTarget.atLeast(
                "One consumer", results.bar(name(), "Sluice"), results.bar(KAFKA, "Kafka"), 1.0)
            .aimingFor(1.5));
  }

  private static int records(BenchHarness harness) {
    return harness.options().size(5_000_000, 100_000);
  }

  private static Throughput readAll(
      BenchHarness harness,
      BenchServer server,
      long records,
      ToIntFunction<BenchConsumer> counter) {
    try (var consumer = BenchConsumer.subscribe(server, TOPIC)) {
      Throughput work =
          Throughput.timed(() -> consumer.drain(harness.options().pollRecords, counter));
      assertThat(work.count()).as("records read, against those acknowledged").isEqualTo(records);
      return work;
    }
  }
}
