package dev.sluice.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;
import tools.jackson.databind.JsonNode;

/**
 * A restart after {@code kill -9}, a read at a random offset and the heap in use, with 1 GB of data
 * and with 10 GB, on two servers that take turns. Values have 1,000 bytes, which fills the disk
 * sooner. The page cache is left as it is, and a figure says how much of each read came from the
 * disk.
 */
final class DataSizeScenario implements BenchScenario {
  private static final String TOPIC = "scale";
  private static final int VALUE_BYTES = 1000;

  @Override
  public String name() {
    return TOPIC;
  }

  @Override
  public void measure(BenchHarness harness) {
    harness.stopServers();
    var small = new FilledServer(harness, 1);
    var large = new FilledServer(harness, 10);
    harness.repeat(run -> small.recordHeap(run, "heap"));
    harness.repeat(run -> large.recordHeap(run, "heap"));
    harness.repeatInTurn(small::restart, large::restart);
    harness.compare(small::read, large::read);
    harness.repeatInTurn(small::readAgain, large::readAgain);
    harness.repeat(run -> small.recordHeap(run, "heap after a restart"));
    harness.repeat(run -> large.recordHeap(run, "heap after a restart"));
    small.check();
    large.check();
  }

  @Override
  public List<PerformanceTarget> targets(BenchResults results) {
    return List.of(
        target(results, "Restart after kill -9", "restart", "", 1.5),
        target(results, "Random read, p50", "read", " p50", 1.2),
        target(results, "The same, of records read before", "read again", " p50", 1.2),
        target(results, "Live heap after writing", "heap", "", 1.5),
        target(results, "Live heap after a restart", "heap after a restart", "", 1.5));
  }

  private static PerformanceTarget target(
      BenchResults results, String title, String what, String suffix, double most) {
    return PerformanceTarget.atMost(
        title,
        results.bar(figure(what, 10) + suffix, "10 GB"),
        results.bar(figure(what, 1) + suffix, "1 GB"),
        most);
  }

  private static String figure(String what, int gb) {
    return what + " at " + gb + " GB";
  }

  private static Latencies readAtRandom(BenchServer server, Duration length, LongSupplier picks) {
    JsonNode partitions = server.call("GET", "/v1/topics/" + TOPIC, "").get("partitions");
    try (BenchConnection connection = server.connect()) {
      return Latencies.of(
          length,
          () -> {
            var random = new SplittableRandom(picks.getAsLong());
            int partition = random.nextInt(partitions.size());
            long offset = random.nextLong(partitions.get(partition).get("highWatermark").asLong());
            String path =
                "/v1/topics/%s/partitions/%s/records?maxRecords=1&offset=%s"
                    .formatted(TOPIC, partition, offset);
            BenchRequest read = BenchRequest.of("GET", path, "");
            long nanos = Latencies.time(() -> connection.call(read));
            assertThat(connection.text()).contains("\"offset\":" + offset + ",");
            return nanos;
          });
    }
  }

  private static final class FilledServer {
    private final int gb;
    private final long recordsPerGb;
    private final BenchServer server;
    private final List<BenchRequest> batches = Payloads.batches(TOPIC, VALUE_BYTES);
    private long acknowledged;
    private long seed;

    FilledServer(BenchHarness harness, int gb) {
      this.gb = gb;
      recordsPerGb = harness.options().size(1_000_000, 4000);
      server = harness.startServer(TOPIC + gb, 0, List.of());
      server.createTopic(TOPIC, ProduceScenario.PARTITIONS);
      acknowledged = server.fill(batches, gb * recordsPerGb);
    }

    void recordHeap(BenchRun run, String what) {
      run.record(figure(what, gb), "MB", server.jvm().liveBytes() / 1e6);
    }

    /** Every kill comes right after writes, so that each restart has a journal to replay. */
    void restart(BenchRun run) {
      acknowledged += server.fill(batches, recordsPerGb / 50);
      run.record(figure("restart", gb), "ms", server.restartMillis(TOPIC));
    }

    void read(BenchRun run) {
      long before = server.jvm().bytesFromDisk();
      Latencies reads =
          server.profiled(
              figure("read", gb),
              () -> readAtRandom(server, run.length(), new SplittableRandom(seed++)::nextLong));
      reads.record(run, figure("read", gb));
      double fromDisk = server.jvm().bytesFromDisk() - before;
      run.record(figure("read", gb) + ", from the disk", "bytes/read", fromDisk / reads.count());
    }

    /** Goes round a thousand records from all over the data, which so stay in the page cache. */
    void readAgain(BenchRun run) {
      long[] picks = new SplittableRandom(seed++).longs(1000).toArray();
      var turn = new AtomicInteger();
      LongSupplier next = () -> picks[turn.getAndIncrement() % picks.length];
      readAtRandom(server, run.length().dividedBy(3), next);
      readAtRandom(server, run.length().dividedBy(3), next).record(run, figure("read again", gb));
    }

    void check() {
      server.checkHolds(TOPIC, acknowledged);
    }
  }
}
