package dev.sluice.bench;

import java.time.Duration;

/** One pass of a row's workload. What a warm-up records goes to results that nobody reads. */
record BenchRun(Duration length, boolean isWarmup, BenchResults results) {
  void record(String figure, String unit, double value) {
    results.add(figure, unit, value);
    if (!isWarmup) {
      System.out.printf("  %s: %s %s%n", figure, Measurement.format(value), unit);
    }
  }

  /** Records a rate, and the server's CPU time for each of the things counted. */
  void record(String figure, String thing, Throughput work, Duration cpu) {
    record(figure, thing + "s/s", work.perSecond());
    record(figure + ", server CPU", "ns/" + thing, (double) cpu.toNanos() / work.count());
  }
}
