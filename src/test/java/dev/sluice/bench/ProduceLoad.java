package dev.sluice.bench;

import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.ToLongFunction;

/**
 * A way of writing to a topic, which is new in each run and is read back afterwards.
 *
 * @param send writes for as long as its argument says, and gives the number of records
 */
record ProduceLoad(
    BenchServer server,
    String figure,
    String topic,
    int partitions,
    ToLongFunction<BooleanSupplier> send) {

  /** Requests of {@link Payloads#BATCH} records each, on {@link ProduceScenario#CONNECTIONS}. */
  static ProduceLoad batched(BenchServer server, String figure, String topic, int partitions) {
    return batched(
        server, figure, topic, partitions, Payloads.batches(topic, Payloads.VALUE_BYTES));
  }

  static ProduceLoad batched(
      BenchServer server, String figure, String topic, int partitions, List<BenchRequest> batches) {
    return new ProduceLoad(
        server,
        figure,
        topic,
        partitions,
        more -> Payloads.BATCH * server.load(ProduceScenario.CONNECTIONS, batches, more));
  }

  /** The same load from producers that build each request as they go. */
  static ProduceLoad built(BenchServer server, String figure, String topic, int partitions) {
    return new ProduceLoad(
        server,
        figure,
        topic,
        partitions,
        more ->
            LoadThreads.sum(
                ProduceScenario.CONNECTIONS,
                i -> new BodyBuildingProducer(server, topic, i).send(more)));
  }

  void measure(BenchRun run) {
    server.createTopic(topic, partitions);
    readBack(time(run));
  }

  /** As {@link #measure}, without waiting for the server to be idle. */
  void measureAtOnce(BenchRun run) {
    server.createTopic(topic, partitions);
    readBack(server.jvm().measure(run, figure, "record", () -> sendFor(run)).count());
  }

  /** Measures the sending alone, and gives the number of records. */
  long time(BenchRun run) {
    return server.measure(run, figure, "record", () -> sendFor(run));
  }

  private Throughput sendFor(BenchRun run) {
    return Throughput.timed(() -> send.applyAsLong(LoadThreads.during(run.length())));
  }

  /**
   * A warm-up does this too, since the first reads make the JVM compile much of the writing anew.
   */
  private void readBack(long acknowledged) {
    server.checkHolds(topic, acknowledged);
    server.deleteTopic(topic);
  }
}
