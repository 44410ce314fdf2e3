package dev.sluice.bench;

import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/**
 * The three produce loads on a server with keys and metrics, against one with neither. Both run,
 * and they take the load in turn.
 */
final class KeysAndMetricsScenario implements BenchScenario {
  private static final String TOPIC = "keys";
  private static final String ON = ", keys and metrics";
  private static final String OFF = ", neither";
  private static final String SMALL = "one record";
  private static final String BATCHED = "500 records";
  private static final String WIDE = "1,000 partitions";

  @Override
  public String name() {
    return TOPIC;
  }

  @Override
  public void measure(BenchHarness harness) {
    harness.stopServers();
    BenchServer bare = harness.startServer("bare", 0, List.of("sluice.metrics.enabled=false"));
    BenchServer guarded =
        harness.startServer(
            "guarded",
            0,
            List.of(
                "sluice.security.keys.bench.secret=" + BenchRequest.SECRET,
                "sluice.security.keys.bench.grants=produce:k*,consume:k*,admin:k*,group:k*"));
    int wide = harness.options().size(1000, 50);
    compare(
        harness,
        bare,
        guarded,
        SMALL,
        (on, figure) -> SingleRecordScenario.load(on, figure, TOPIC));
    compare(
        harness,
        bare,
        guarded,
        BATCHED,
        (on, figure) -> ProduceLoad.batched(on, figure, TOPIC, ProduceScenario.PARTITIONS));
    compare(
        harness, bare, guarded, WIDE, (on, figure) -> ProduceLoad.batched(on, figure, TOPIC, wide));
  }

  @Override
  public List<PerformanceTarget> targets(BenchResults results) {
    return Stream.of(SMALL, BATCHED, WIDE)
        .map(
            load ->
                PerformanceTarget.atLeast(
                    "Keys and metrics: " + load,
                    results.bar(load + ON, "With"),
                    results.bar(load + OFF, "Without"),
                    0.9))
        .toList();
  }

  private static void compare(
      BenchHarness harness,
      BenchServer bare,
      BenchServer guarded,
      String name,
      BiFunction<BenchServer, String, ProduceLoad> load) {
    harness.compare(load.apply(bare, name + OFF)::measure, load.apply(guarded, name + ON)::measure);
  }
}
