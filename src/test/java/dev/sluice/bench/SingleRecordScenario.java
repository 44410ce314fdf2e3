package dev.sluice.bench;

import java.util.List;

/** One record a request on 64 connections, against the same requests to a {@link BareServlet}. */
final class SingleRecordScenario implements BenchScenario {
  private static final int CONNECTIONS = 64;
  private static final String FIGURE = "small";
  private static final String BARE = "bare servlet";

  @Override
  public String name() {
    return FIGURE;
  }

  @Override
  public void measure(BenchHarness harness) {
    ProduceLoad produce = load(harness.sluice(), FIGURE, FIGURE);
    BenchServer bare = harness.startBareServlet();
    ProduceLoad same = load(bare, BARE, FIGURE);
    harness.compare(same::time, produce::measure);
    harness.stop(bare);
  }

  @Override
  public List<BuildComparison> comparisons(BenchHarness harness) {
    return List.of(
        BuildComparison.ofRate(
            FIGURE,
            (build, figure) ->
                new BenchWorkload(load(harness.sluice(build), figure, FIGURE)::measure)));
  }

  @Override
  public List<PerformanceTarget> targets(BenchResults results) {
    return List.of(
        PerformanceTarget.atLeast(
            "One record a request",
            results.bar(FIGURE, "Produce"),
            results.bar(BARE, "Bare servlet"),
            0.65));
  }

  static ProduceLoad load(BenchServer server, String figure, String topic) {
    List<BenchRequest> requests = Payloads.requests(Payloads.path(topic), 1, Payloads.VALUE_BYTES);
    return new ProduceLoad(
        server,
        figure,
        topic,
        ProduceScenario.PARTITIONS,
        more -> server.load(CONNECTIONS, requests, more));
  }
}
