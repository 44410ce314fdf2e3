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

  void measure(BenchRun run) {
    server.createTopic(topic, partitions);
    long acknowledged =
        server.measure(
            run,
            figure,
            "record",
            () -> Throughput.timed(() -> send.applyAsLong(LoadThreads.during(run.length()))));
    if (!run.isWarmup()) {
      server.checkHolds(topic, acknowledged);
    }
    server.deleteTopic(topic);
  }
}
