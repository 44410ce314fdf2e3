package dev.sluice.bench;

import java.util.function.Consumer;

/** Kafka's side of a comparison: one run of it, and what clears up after the last. */
record KafkaWorkload(Consumer<BenchRun> workload, Runnable end) implements AutoCloseable {
  @Override
  public void close() {
    end.run();
  }
}
