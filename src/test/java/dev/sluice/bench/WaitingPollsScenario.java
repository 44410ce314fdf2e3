package dev.sluice.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The latency of a produce while 10,000 polls wait on other topics, against that with none. */
final class WaitingPollsScenario implements BenchScenario {
  private static final String TOPIC = "busy";
  private static final String IDLE = "produce with no polls";
  private static final String LOADED = "produce with polls waiting";
  private static final String THREADS = "threads with polls waiting";
  private static final int QUIET_TOPICS = 10;
  private static final int CLIENT_THREADS = 10;
  private static final int WAIT_MS = 60_000;

  /** A measurement has to end well before the polls do. */
  private static final Duration LONGEST_RUN = Duration.ofSeconds(30);

  private long acknowledged;

  @Override
  public String name() {
    return "waiting";
  }

  @Override
  public void measure(BenchHarness harness) {
    BenchServer server = harness.sluice();
    server.createTopic(TOPIC, ProduceScenario.PARTITIONS);
    quietTopics().forEach(topic -> server.createTopic(topic, 1));
    int each = harness.options().size(10_000, 100) / CLIENT_THREADS;
    List<List<BenchConsumer>> pollers =
        LoadThreads.each(
            CLIENT_THREADS,
            thread -> IntStream.range(0, each).mapToObj(i -> assigned(server, i)).toList());
    harness.warmAndRepeat(
        run -> {
          produce(server, run, IDLE);
          pollers.forEach(share -> share.forEach(poller -> poller.send(1, WAIT_MS)));
          produce(server, run, LOADED);
          run.record(THREADS, "threads", (double) server.jvm().threads());
          release(server, pollers.stream().flatMap(List::stream).toList());
        });
    LoadThreads.all(CLIENT_THREADS, thread -> pollers.get(thread).forEach(BenchConsumer::close));
    server.checkHolds(TOPIC, acknowledged);
    server.deleteTopic(TOPIC);
    quietTopics().forEach(server::deleteTopic);
  }

  @Override
  public List<PerformanceTarget> targets(BenchResults results) {
    return List.of(
        PerformanceTarget.under(
            "Threads with 10,000 polls waiting", results.bar(THREADS, "Sluice"), 300),
        PerformanceTarget.atMost(
            "Produce p99 with 10,000 polls waiting",
            results.bar(LOADED + " p99", "Polls waiting"),
            results.bar(IDLE + " p99", "Idle"),
            2.0));
  }

  private void produce(BenchServer server, BenchRun run, String figure) {
    BenchRequest request = Payloads.oneRecord(TOPIC);
    Duration length = Collections.min(List.of(run.length().dividedBy(2), LONGEST_RUN));
    try (BenchConnection producer = server.connect()) {
      Latencies latencies =
          server.profiled(
              figure,
              () -> Latencies.of(length, () -> Latencies.time(() -> producer.call(request))));
      latencies.record(run, figure);
      acknowledged += latencies.count();
    }
  }

  /** A poll that had ended early would not have the record that is written now. */
  private static void release(BenchServer server, List<BenchConsumer> pollers) {
    quietTopics()
        .forEach(
            topic ->
                server.call(
                    "POST", Payloads.path(topic), Payloads.body(0, 1, Payloads.VALUE_BYTES)));
    for (BenchConsumer poller : pollers) {
      assertThat(poller.receive().countRecords()).as("records for a waiting poll").isOne();
    }
  }

  private static BenchConsumer assigned(BenchServer server, int number) {
    return new BenchConsumer(
        server.connect(),
        "{\"partitions\":[{\"topic\":\"quiet-%s\",\"partition\":0}]}"
            .formatted(number % QUIET_TOPICS));
  }

  private static Stream<String> quietTopics() {
    return IntStream.range(0, QUIET_TOPICS).mapToObj(i -> "quiet-" + i);
  }
}
