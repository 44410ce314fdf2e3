package dev.sluice.bench;

import dev.sluice.bench.PerformanceTarget.RatioBound;
import java.util.function.BiFunction;

/**
 * A workload that two builds take in turn, when the command line names a second.
 *
 * @param side prepares the workload on a build, to be recorded under a figure's name
 * @param warms false for a workload that starts its own server
 */
record BuildComparison(
    String name,
    RatioBound better,
    boolean warms,
    BiFunction<BenchBuild, String, BenchWorkload> side) {
  static BuildComparison ofRate(String name, BiFunction<BenchBuild, String, BenchWorkload> side) {
    return new BuildComparison(name, RatioBound.AT_LEAST, /* warms= */ true, side);
  }

  void measure(BenchHarness harness, BenchBuild ours, BenchBuild other) {
    try (BenchWorkload base = side.apply(other, figure(other));
        BenchWorkload changed = side.apply(ours, figure(ours))) {
      if (warms) {
        harness.compare(base.workload(), changed.workload());
      } else {
        harness.repeatInTurn(base.workload(), changed.workload());
      }
    }
  }

  PerformanceTarget ratio(BenchResults results, BenchBuild ours, BenchBuild other) {
    return new PerformanceTarget(
        name,
        results.bar(figure(ours), ours.label()),
        results.bar(figure(other), other.label()),
        better,
        /* must= */ null);
  }

  private String figure(BenchBuild build) {
    return name + ", " + build.label();
  }
}
