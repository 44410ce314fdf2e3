package dev.sluice.bench;

import dev.sluice.bench.PerformanceTarget.RatioBound;
import java.time.Duration;
import java.util.List;

/**
 * The load of {@link ProduceScenario} for ten seconds on a server that has just started, against as
 * long on a warm one. The client is warm for both. The new server touches its heap as it goes, as a
 * user's does.
 */
final class ColdProduceScenario implements BenchScenario {
  private static final String COLD = "cold";
  private static final String WARM = "warm";
  private static final Duration LENGTH = Duration.ofSeconds(10);

  @Override
  public String name() {
    return COLD;
  }

  @Override
  public void measure(BenchHarness harness) {
    ProduceLoad warm =
        ProduceLoad.batched(harness.sluice(), WARM, WARM, ProduceScenario.PARTITIONS);
    harness.warm(warm::measure);
    harness.repeat(
        run -> {
          measureCold(harness, harness.options().build(), COLD, run);
          warm.measure(lengthened(harness, run));
        });
  }

  @Override
  public List<BuildComparison> comparisons(BenchHarness harness) {
    return List.of(
        new BuildComparison(
            COLD,
            RatioBound.AT_LEAST,
            /* warms= */ false,
            (build, figure) -> new BenchWorkload(run -> measureCold(harness, build, figure, run))));
  }

  @Override
  public List<PerformanceTarget> targets(BenchResults results) {
    return List.of(
        PerformanceTarget.atLeast(
            "Produce in the first 10 s",
            results.bar(COLD, "Just started"),
            results.bar(WARM, "Warm"),
            0.7));
  }

  private static void measureCold(
      BenchHarness harness, BenchBuild build, String figure, BenchRun run) {
    List<BenchRequest> batches = Payloads.batches(COLD, Payloads.VALUE_BYTES);
    BenchServer server = harness.startServer(COLD, build.with("-XX:-AlwaysPreTouch"), 0, List.of());
    ProduceLoad load =
        ProduceLoad.batched(server, figure, COLD, ProduceScenario.PARTITIONS, batches);
    load.measureAtOnce(lengthened(harness, run));
    harness.stop(server);
  }

  private static BenchRun lengthened(BenchHarness harness, BenchRun run) {
    return harness.options().smoke ? run : new BenchRun(LENGTH, run.isWarmup(), run.results());
  }
}
