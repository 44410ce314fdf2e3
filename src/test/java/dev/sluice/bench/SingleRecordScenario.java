package dev.sluice.bench;

import java.util.List;

/** One record a request on 64 connections, against the same requests to {@link EmptyRoute}. */
final class SingleRecordScenario implements BenchScenario {
  private static final String TOPIC = "small";
  private static final String EMPTY = "empty route";
  static final int CONNECTIONS = 64;

  @Override
  public String name() {
    return TOPIC;
  }

  @Override
  public void measure(BenchHarness harness) {
    BenchServer server = harness.sluice();
    List<BenchRequest> produces = Payloads.requests(Payloads.path(TOPIC), 1, Payloads.VALUE_BYTES);
    List<BenchRequest> empties = Payloads.requests(EmptyRoute.PATH, 1, Payloads.VALUE_BYTES);
    harness.warmAndRepeat(
        run -> {
          server.createTopic(TOPIC, ProduceScenario.PARTITIONS);
          long acknowledged = load(server, run, name(), produces);
          load(server, run, EMPTY, empties);
          server.checkHolds(TOPIC, acknowledged);
          server.deleteTopic(TOPIC);
        });
  }

  @Override
  public List<PerformanceTarget> targets(BenchResults results) {
    return List.of(
        PerformanceTarget.atLeast(
                "One record a request",
                results.bar(name(), "Produce"),
                results.bar(EMPTY, "Empty route"),
                0.6)
            .aimingFor(0.85));
  }

  private static long load(
      BenchServer server, BenchRun run, String figure, List<BenchRequest> requests) {
    return server.measure(
        run,
        figure,
        "request",
        () ->
            Throughput.timed(
                () -> server.load(CONNECTIONS, requests, LoadThreads.during(run.length()))));
  }
}
