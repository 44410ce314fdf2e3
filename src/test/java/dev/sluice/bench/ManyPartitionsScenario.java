package dev.sluice.bench;

import java.util.List;

/**
 * The load of {@link ProduceScenario} over 1,000 partitions, so that most batches hold one record.
 */
final class ManyPartitionsScenario implements BenchScenario {
  private static final String NARROW = "wide-off";

  @Override
  public String name() {
    return "wide";
  }

  @Override
  public void measure(BenchHarness harness) {
    BenchServer server = harness.sluice();
    harness.compare(
        ProduceLoad.batched(server, NARROW, NARROW, ProduceScenario.PARTITIONS)::measure,
        ProduceLoad.batched(server, name(), name(), partitions(harness))::measure);
  }

  @Override
  public List<BuildComparison> comparisons(BenchHarness harness) {
    return List.of(ProduceScenario.comparison(harness, name(), partitions(harness)));
  }

  @Override
  public List<PerformanceTarget> targets(BenchResults results) {
    return List.of(
        PerformanceTarget.atLeast(
            "Produce to 1,000 partitions",
            results.bar(name(), "1,000 partitions"),
            results.bar(NARROW, "4 partitions"),
            0.9));
  }

  private static int partitions(BenchHarness harness) {
    return harness.options().size(1000, 50);
  }
}
