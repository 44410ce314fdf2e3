package dev.sluice.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.function.ToIntFunction;

/**
 * One consumer reads a topic from its start, again and again, one poll at a time. It reads each
 * response whole, takes the cursor and counts the records. Like Kafka's tool, it does not parse
 * their values; a second figure is for a client that tokenizes everything with Jackson.
 */
final class ConsumeRow implements Row {
  private static final String TOPIC = "consume";
  private static final String TOKENIZED = "consume with Jackson";
  private static final String KAFKA = "Kafka consume";

  @Override
  public String name() {
    return TOPIC;
  }

  @Override
  public void measure(Rig rig) {
    SluiceServer server = rig.sluice();
    server.createTopic(TOPIC, ProduceRow.PARTITIONS);
    long records = server.fill(Payloads.batches(TOPIC, Payloads.VALUE_BYTES), records(rig));
    rig.warmAndRepeat(
        run -> {
          Duration tokenizing = run.length().dividedBy(2);
          server.measure(
              run,
              name(),
              "record",
              () ->
                  Work.repeatFor(run.length(), () -> readAll(rig, records, Poller::countRecords)));
          if (run.isWarmup()) {
            return;
          }
          server.measure(
              run,
              TOKENIZED,
              "record",
              () ->
                  Work.repeatFor(tokenizing, () -> readAll(rig, records, Poller::tokenizeRecords)));
        });
    server.deleteTopic(TOPIC);
  }

  @Override
  public void measureKafka(Rig rig) {
    KafkaPeer kafka = rig.kafka();
    String topic = kafka.createTopic(ProduceRow.PARTITIONS);
    long records = kafka.produce(topic, records(rig)).count();
    rig.warmAndRepeat(
        run ->
            kafka.measure(
                run,
                KAFKA,
                () -> Work.repeatFor(run.length(), () -> kafka.consume(topic, records))));
    kafka.deleteTopic(topic);
  }

  @Override
  public List<Target> targets(Results results) {
    return List.of(
        Target.atLeast(
                "One consumer", results.bar(name(), "Sluice"), results.bar(KAFKA, "Kafka"), 1.0)
            .aimingFor(1.5));
  }

  private static int records(Rig rig) {
    return rig.options().size(5_000_000, 100_000);
  }

  private static Work readAll(Rig rig, long records, ToIntFunction<Poller> counter) {
    try (var consumer = Poller.subscribe(rig.sluice(), TOPIC)) {
      Work work = Work.timed(() -> consumer.drain(rig.options().pollRecords, counter));
      assertThat(work.count()).as("records read, against those acknowledged").isEqualTo(records);
      return work;
    }
  }
}
