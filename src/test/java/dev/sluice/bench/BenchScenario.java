package dev.sluice.bench;

import java.util.List;

/** One workload. It records figures by name, and then says which of them to compare. */
interface BenchScenario {
  /** What selects it on the command line. */
  String name();

  void measure(BenchHarness harness);

  /** Measures what needs a Kafka broker and has no counterpart in {@link #measure}. */
  default void measureKafka(BenchHarness harness) {}

  /** What two builds take turns at, in place of all the above. */
  default List<BuildComparison> comparisons(BenchHarness harness) {
    return List.of();
  }

  /** The ratios to report. A scenario that only passes, fails or records times has none. */
  default List<PerformanceTarget> targets(BenchResults results) {
    return List.of();
  }
}
