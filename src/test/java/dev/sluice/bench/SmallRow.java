package dev.sluice.bench;

import java.util.List;

/** One record a request on 64 connections, against the same requests to {@link EmptyRoute}. */
final class SmallRow implements Row {
  private static final String TOPIC = "small";
  private static final String EMPTY = "empty route";
  static final int CONNECTIONS = 64;

  @Override
  public String name() {
    return TOPIC;
  }

  @Override
  public void measure(Rig rig) {
    SluiceServer server = rig.sluice();
    List<Request> produces = Payloads.requests(Payloads.path(TOPIC), 1, Payloads.VALUE_BYTES);
    List<Request> empties = Payloads.requests(EmptyRoute.PATH, 1, Payloads.VALUE_BYTES);
    rig.warmAndRepeat(
        run -> {
          server.createTopic(TOPIC, ProduceRow.PARTITIONS);
          long acknowledged = load(server, run, name(), produces);
          load(server, run, EMPTY, empties);
          server.checkHolds(TOPIC, acknowledged);
          server.deleteTopic(TOPIC);
        });
  }

  @Override
  public List<Target> targets(Results results) {
    return List.of(
        Target.atLeast(
                "One record a request",
                results.bar(name(), "Produce"),
                results.bar(EMPTY, "Empty route"),
                0.6)
            .aimingFor(0.85));
  }

  private static long load(SluiceServer server, Run run, String figure, List<Request> requests) {
    return server.measure(
        run,
        figure,
        "request",
        () -> Work.timed(() -> server.load(CONNECTIONS, requests, Threads.during(run.length()))));
  }
}
