package dev.sluice.bench;

import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.HdrHistogram.Histogram;

/** The times of a step that is repeated, one at a time. */
final class Latencies {
  private final Histogram nanos = new Histogram(3);

  private Latencies() {}

  /** Repeats a step, which gives its own time in nanoseconds. */
  static Latencies of(Duration length, LongSupplier step) {
    var latencies = new Latencies();
    BooleanSupplier more = LoadThreads.during(length);
    do {
      latencies.nanos.recordValue(step.getAsLong());
    } while (more.getAsBoolean());
    return latencies;
  }

  static long time(Runnable step) {
    long start = System.nanoTime();
    step.run();
    return System.nanoTime() - start;
  }

  long count() {
    return nanos.getTotalCount();
  }

  /** Records two figures, whose names end in " p50" and " p99". */
  void record(BenchRun run, String figure) {
    run.record(figure + " p50", "ms", nanos.getValueAtPercentile(50) / 1e6);
    run.record(figure + " p99", "ms", nanos.getValueAtPercentile(99) / 1e6);
  }
}
