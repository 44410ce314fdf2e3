package dev.sluice.bench;

import java.util.function.Consumer;

/** One side of a comparison: one run of it, and what clears up after the last. */
record BenchWorkload(Consumer<BenchRun> workload, Runnable end) implements AutoCloseable {
  BenchWorkload(Consumer<BenchRun> workload) {
    this(workload, () -> {});
  }

  @Override
  public void close() {
    end.run();
  }
}
