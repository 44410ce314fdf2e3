package dev.sluice.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * The time from sending one record until a poll that was already waiting has it.
 *
 * <p>Kafka's {@code EndToEndLatency} rounds its percentiles down to whole milliseconds, which is as
 * much as is being measured. So its figures are shown, and the comparison is with Kafka's clients
 * in the same loop as Sluice's. The allowance, at either percentile, is the median of the cheaper
 * kind of fsync, an overwrite.
 */
final class LatencyScenario implements BenchScenario {
  private static final String TOPIC = "latency";
  private static final String KAFKA = "Kafka latency";
  private static final String OVERWRITE = "fsync of an overwrite";
  private static final String APPEND = "fsync of an append";
  private static final Duration WAIT = Duration.ofSeconds(30);

  /** Lets the poll reach the server and start to wait. */
  private static final Duration HEAD_START = Duration.ofMillis(1);

  private static final String VALUE = Payloads.value(0, Payloads.VALUE_BYTES);

  @Override
  public String name() {
    return TOPIC;
  }

  @Override
  public void measure(BenchHarness harness) {
    BenchServer server = harness.sluice();
    harness.compareWithKafka(List.of(run -> measure(server, run)), () -> clients(harness.kafka()));
    harness.repeat(
        run -> {
          Duration length = run.length().dividedBy(8);
          FsyncLatency.overwriting(harness.folder(), length, HEAD_START).record(run, OVERWRITE);
          FsyncLatency.appending(harness.folder(), length, HEAD_START).record(run, APPEND);
        });
  }

  @Override
  public void measureKafka(BenchHarness harness) {
    KafkaBaseline kafka = harness.kafka();
    harness.warmAndRepeat(
        run -> {
          String topic = kafka.createTopic(1);
          KafkaBaseline.EndToEnd tool = kafka.endToEnd(topic, run.length().toMillis() / 2 + 1);
          run.record("Kafka EndToEndLatency mean", "ms", tool.meanMs());
          run.record("Kafka EndToEndLatency p50, rounded down", "ms", tool.p50Ms());
          run.record("Kafka EndToEndLatency p99, rounded down", "ms", tool.p99Ms());
          kafka.deleteTopic(topic);
        });
  }

  /** Each run has a new consumer, since one would time out during Kafka's turn. */
  private static void measure(BenchServer server, BenchRun run) {
    server.createTopic(TOPIC, 1);
    BenchRequest produce = Payloads.oneRecord(TOPIC);
    try (BenchConnection producer = server.connect();
        var consumer = BenchConsumer.subscribe(server, TOPIC)) {
      server
          .profiled(
              TOPIC, () -> Latencies.of(run.length(), () -> deliver(producer, produce, consumer)))
          .record(run, TOPIC);
    }
    server.deleteTopic(TOPIC);
  }

  /** Kafka's producer and consumer, in the same loop as Sluice's. */
  private static BenchWorkload clients(KafkaBaseline kafka) {
    String topic = kafka.createTopic(1);
    Map<String, Object> producing =
        Map.of("bootstrap.servers", kafka.address(), "acks", "1", "linger.ms", "0");
    Map<String, Object> consuming =
        Map.of("bootstrap.servers", kafka.address(), "auto.offset.reset", "earliest");
    var producer = new KafkaProducer<>(producing, new StringSerializer(), new StringSerializer());
    var consumer =
        new KafkaConsumer<>(consuming, new StringDeserializer(), new StringDeserializer());
    consumer.assign(List.of(new TopicPartition(topic, 0)));
    return new BenchWorkload(
        run ->
            Latencies.of(run.length(), () -> deliver(producer, topic, consumer)).record(run, KAFKA),
        () -> {
          producer.close();
          consumer.close();
          kafka.deleteTopic(topic);
        });
  }

  @Override
  public List<PerformanceTarget> targets(BenchResults results) {
    return Stream.of(" p50", " p99")
        .map(
            percentile ->
                PerformanceTarget.atMost(
                    "Produce to waiting poll," + percentile,
                    results.bar(name() + percentile, "Sluice"),
                    results
                        .bar(KAFKA + percentile, "Kafka + one fsync")
                        .plus(results.median(OVERWRITE + " p50")),
                    1.0))
        .toList();
  }

  private static long deliver(
      BenchConnection producer, BenchRequest produce, BenchConsumer consumer) {
    consumer.send(Payloads.BATCH, (int) WAIT.toMillis());
    LoadThreads.pause(HEAD_START);
    long start = System.nanoTime();
    producer.send(produce);
    int records = consumer.receive().countRecords();
    long nanos = System.nanoTime() - start;
    producer.receiveSuccess();
    assertThat(records).as("records delivered for one produced").isOne();
    return nanos;
  }

  /** The consumer sent its next fetch before it returned the last record. */
  private static long deliver(
      KafkaProducer<String, String> producer,
      String topic,
      KafkaConsumer<String, String> consumer) {
    LoadThreads.pause(HEAD_START);
    long start = System.nanoTime();
    Future<?> acknowledged = producer.send(new ProducerRecord<>(topic, "0", VALUE));
    int records = consumer.poll(WAIT).count();
    long nanos = System.nanoTime() - start;
    assertThat(acknowledged).succeedsWithin(WAIT);
    assertThat(records).as("records delivered for one produced").isOne();
    return nanos;
  }
}
