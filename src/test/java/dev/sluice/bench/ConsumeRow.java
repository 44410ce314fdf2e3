package dev.sluice.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.ToIntFunction;

/**
 * One consumer reads a topic from its start, again and again, one poll at a time. It reads each
 * response whole, takes the cursor and counts the records. Like Kafka's tool, it does not parse
 * their values; a second figure is for a client that tokenizes everything with Jackson.
 */
final class ConsumeRow implements Row {
  static final String TOPIC = "consume";
  private static final String TOKENIZED = "consume with Jackson";
  private static final String KAFKA = "Kafka consume";

  @Override
  public String name() {
    return TOPIC;
  }

  @Override
  public void measure(Rig rig) {
    SluiceServer server = rig.sluice();
    long records = fill(rig, server);
    rig.inTurn(run -> measure(rig, server, run, name(), records), () -> tool(rig, KAFKA));
    rig.repeat(
        run ->
            server.measure(
                run,
                TOKENIZED,
                "record",
                () ->
                    Work.repeatFor(
                        run.length().dividedBy(2),
                        () -> readAll(rig, server, records, Poller::tokenizeRecords))));
    server.deleteTopic(TOPIC);
  }

  /** Creates and fills the topic, and says how many records it has. */
  static long fill(Rig rig, SluiceServer server) {
    server.createTopic(TOPIC, ProduceRow.PARTITIONS);
    return server.fill(Payloads.batches(TOPIC, Payloads.VALUE_BYTES), records(rig));
  }

  /** One run of the consumer, on a topic that is filled. It says how many records it read. */
  static long measure(Rig rig, SluiceServer server, Run run, String figure, long records) {
    return server.measure(
        run,
        figure,
        "record",
        () ->
            Work.repeatFor(
                run.length(), () -> readAll(rig, server, records, Poller::countRecords)));
  }

  /** Kafka's own consumer. */
  static Peer tool(Rig rig, String figure) {
    KafkaPeer kafka = rig.kafka();
    String topic = kafka.createTopic(ProduceRow.PARTITIONS);
    long records = kafka.produce(topic, records(rig)).count();
    return new Peer(
        run ->
            kafka.measure(
                run,
                figure,
                () -> Work.repeatFor(run.length(), () -> kafka.consume(topic, records))),
        () -> kafka.deleteTopic(topic));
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

  private static Work readAll(
      Rig rig, SluiceServer server, long records, ToIntFunction<Poller> counter) {
    try (var consumer = Poller.subscribe(server, TOPIC)) {
      Work work = Work.timed(() -> consumer.drain(rig.options().pollRecords, counter));
      assertThat(work.count()).as("records read, against those acknowledged").isEqualTo(records);
      return work;
    }
  }
}
