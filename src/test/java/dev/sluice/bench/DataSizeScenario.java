package dev.sluice.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import tools.jackson.databind.JsonNode;

/**
 * A restart after {@code kill -9}, a read at a random offset and the heap in use, with 1 GB of data
 * and with 10 GB. Values have 1,000 bytes, which fills the disk sooner. The page cache is left as
 * it is, so on a machine with memory to spare the reads do not reach the disk.
 */
final class DataSizeScenario implements BenchScenario {
  private static final String TOPIC = "scale";
  private static final int VALUE_BYTES = 1000;

  private long acknowledged;

  @Override
  public String name() {
    return TOPIC;
  }

  @Override
  public void measure(BenchHarness harness) {
    BenchServer server = harness.freshSluice(BenchHarness.HEAP);
    server.createTopic(TOPIC, ProduceScenario.PARTITIONS);
    List<BenchRequest> batches = Payloads.batches(TOPIC, VALUE_BYTES);
    long recordsPerGb = harness.options().size(1_000_000, 4000);
    for (int gb : new int[] {1, 10}) {
      acknowledged += server.fill(batches, gb * recordsPerGb - acknowledged);
      harness.repeat(run -> run.record(figure("heap", gb), "MB", server.jvm().liveBytes() / 1e6));
      harness.repeat(
          run -> {
            // Every kill comes right after writes, so that each restart has a journal to replay.
            acknowledged += server.fill(batches, recordsPerGb / 50);
            run.record(figure("restart", gb), "ms", server.restartMillis(TOPIC));
            Duration length = run.length().dividedBy(4);
            readAtRandom(server, length, 0);
            server
                .profiled(figure("read", gb), () -> readAtRandom(server, length, acknowledged))
                .record(run, figure("read", gb));
            run.record(figure("heap after a restart", gb), "MB", server.jvm().liveBytes() / 1e6);
          });
    }
    server.checkHolds(TOPIC, acknowledged);
  }

  @Override
  public List<PerformanceTarget> targets(BenchResults results) {
    return List.of(
        target(results, "Restart after kill -9", "restart", ""),
        target(results, "Random read, p50", "read", " p50"),
        target(results, "Live heap after writing", "heap", ""),
        target(results, "Live heap after a restart", "heap after a restart", ""));
  }

  private static PerformanceTarget target(
      BenchResults results, String title, String what, String suffix) {
    return PerformanceTarget.atMost(
        title,
        results.bar(figure(what, 10) + suffix, "10 GB"),
        results.bar(figure(what, 1) + suffix, "1 GB"),
        1.5);
  }

  private static String figure(String what, int gb) {
    return what + " at " + gb + " GB";
  }

  private static Latencies readAtRandom(BenchServer server, Duration length, long seed) {
    JsonNode partitions = server.call("GET", "/v1/topics/" + TOPIC, "").get("partitions");
    var random = new SplittableRandom(seed);
    try (BenchConnection connection = server.connect()) {
      return Latencies.of(
          length,
          () -> {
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
}
