package dev.sluice.bench;

import java.util.List;

/** One workload. It records figures by name, and then says which of them to compare. */
interface BenchScenario {
  /** What selects it on the command line. */
  String name();

  void measure(BenchHarness rig);

  /** Measures what needs a Kafka broker and has no counterpart in {@link #measure}. */
  default void measureKafka(BenchHarness rig) {}

  List<PerformanceTarget> targets(BenchResults results);
}
