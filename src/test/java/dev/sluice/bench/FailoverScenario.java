package dev.sluice.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * One of three members goes silent while records keep coming to every partition. This measures how
 * long after its timeout the last of its partitions is served again, and the longest gap in the
 * other partitions meanwhile, against that in the same time before.
 */
final class FailoverScenario implements BenchScenario {
  private static final String TOPIC = "failover";
  private static final String DELAY = "failover beyond the timeout";
  private static final int MEMBERS = 3;
  private static final int PARTITIONS = 6;
  private static final int WAIT_MS = 100;
  private static final Duration PRODUCE_PAUSE = Duration.ofMillis(5);
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  @Override
  public String name() {
    return TOPIC;
  }

  @Override
  public void measure(BenchHarness harness) {
    BenchServer server = harness.sluice();
    Duration timeout = Duration.ofSeconds(1);
    harness.warmAndRepeat(
        run -> {
          server.createTopic(TOPIC, PARTITIONS);
          server.profiled(name(), () -> new FailoverTrial(server, timeout).play()).record(run);
          server.deleteTopic(TOPIC);
        });
  }

  @Override
  public List<PerformanceTarget> targets(BenchResults results) {
    return List.of(
        PerformanceTarget.under("Failover, beyond the timeout", results.bar(DELAY, "Sluice"), 250));
  }

  private record RecordArrival(int partition, long nanos) {}

  /** One failure, and what the survivors received around it. */
  private static final class FailoverTrial {
    private final BenchServer server;
    private final Duration timeout;
    private final List<BenchConsumer> members;
    private final Set<Integer> orphans;
    private final Queue<RecordArrival> arrivals = new ConcurrentLinkedQueue<>();
    private final Map<Integer, Long> servedAgain = new ConcurrentHashMap<>();
    private final BooleanSupplier inTime = LoadThreads.during(TIMEOUT);
    private volatile long lastRequest;

    FailoverTrial(BenchServer server, Duration timeout) {
      this.server = server;
      this.timeout = timeout;
      String options =
          "{\"group\":\"%s\",\"topics\":[\"%s\"],\"sessionTimeoutMs\":%s}"
              .formatted(TOPIC, TOPIC, timeout.toMillis());
      members =
          Stream.generate(() -> new BenchConsumer(server.connect(), options))
              .limit(MEMBERS)
              .toList();
      orphans = members.get(0).partitions();
      assertThat(orphans).hasSize(PARTITIONS / MEMBERS);
    }

    FailoverTrial play() {
      List<Runnable> parts =
          List.of(
              this::produce,
              () -> fail(members.get(0)),
              () -> survive(members.get(1)),
              () -> survive(members.get(2)));
      LoadThreads.all(parts.size(), i -> parts.get(i).run());
      assertThat(servedAgain.keySet()).as("partitions served again").isEqualTo(orphans);
      members.subList(1, MEMBERS).forEach(BenchConsumer::close);
      return this;
    }

    void record(BenchRun run) {
      long end = Collections.max(servedAgain.values());
      run.record(DELAY, "ms", (end - lastRequest - timeout.toNanos()) / 1e6);
      run.record(
          "survivors' longest gap before",
          "ms",
          longestGap(lastRequest - timeout.toNanos(), lastRequest));
      run.record("survivors' longest gap during failover", "ms", longestGap(lastRequest, end));
    }

    private boolean goesOn() {
      return inTime.getAsBoolean()
          && (servedAgain.size() < orphans.size()
              || System.nanoTime() - Collections.max(servedAgain.values())
                  < TimeUnit.MILLISECONDS.toNanos(WAIT_MS));
    }

    private void produce() {
      String body =
          IntStream.range(0, PARTITIONS)
              .mapToObj(p -> "{\"partition\":" + p + ",\"value\":1}")
              .collect(Collectors.joining(",", "{\"records\":[", "]}"));
      BenchRequest request = BenchRequest.post(Payloads.path(TOPIC), body);
      try (BenchConnection connection = server.connect()) {
        while (goesOn()) {
          connection.call(request);
          LoadThreads.pause(PRODUCE_PAUSE);
        }
      }
    }

    private void fail(BenchConsumer member) {
      for (BooleanSupplier alive = LoadThreads.during(timeout.plusMillis(WAIT_MS));
          alive.getAsBoolean(); ) {
        member.send(Payloads.BATCH, WAIT_MS);
        member.receive();
      }
      lastRequest = System.nanoTime();
      assertThat(member.partitions()).isEqualTo(orphans);
      member.vanish();
    }

    private void survive(BenchConsumer member) {
      while (goesOn()) {
        member.send(Payloads.BATCH, WAIT_MS);
        BenchConnection response = member.receive().response();
        long now = System.nanoTime();
        for (JsonNode record : response.json().get("records")) {
          int partition = record.get("partition").asInt();
          if (orphans.contains(partition)) {
            servedAgain.putIfAbsent(partition, now);
          } else {
            arrivals.add(new RecordArrival(partition, now));
          }
        }
      }
    }

    /** In milliseconds, of the gaps that reach into a period, also one that never ended. */
    private double longestGap(long from, long to) {
      var last = new HashMap<Integer, Long>();
      long longest = 0;
      for (RecordArrival arrival : arrivals) {
        Long before = last.put(arrival.partition(), arrival.nanos());
        if (before != null && before < to && arrival.nanos() > from) {
          longest = Math.max(longest, arrival.nanos() - before);
        }
      }
      assertThat(last).as("the survivors' own partitions").hasSize(PARTITIONS - orphans.size());
      return Math.max(longest, to - Collections.min(last.values())) / 1e6;
    }
  }
}
