package dev.sluice.bench;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/**
 * The load of {@link ProduceScenario}, with a producer for each connection and a sequence for each
 * request.
 */
final class SequencedProduceScenario implements BenchScenario {
  private static final String FIGURE = "sequences";
  private static final String WITHOUT = "sequences-off";

  @Override
  public String name() {
    return FIGURE;
  }

  @Override
  public void measure(BenchHarness harness) {
    BenchServer server = harness.sluice();
    ProduceLoad without = ProduceLoad.batched(server, WITHOUT, WITHOUT, ProduceScenario.PARTITIONS);
    try (BenchWorkload with = workload(server, FIGURE)) {
      harness.compare(without::measure, with.workload());
    }
  }

  @Override
  public List<BuildComparison> comparisons(BenchHarness harness) {
    return List.of(
        BuildComparison.ofRate(FIGURE, (build, figure) -> workload(harness.sluice(build), figure)));
  }

  /** Opens the producers. Closing it checks that each request was written once. */
  static BenchWorkload workload(BenchServer server, String figure) {
    List<SequencedSender> senders =
        IntStream.range(0, ProduceScenario.CONNECTIONS)
            .mapToObj(i -> new SequencedSender(server, i))
            .toList();
    var load =
        new ProduceLoad(
            server,
            figure,
            FIGURE,
            ProduceScenario.PARTITIONS,
            more ->
                Payloads.BATCH * LoadThreads.sum(senders.size(), i -> senders.get(i).send(more)));
    return new BenchWorkload(load::measure, () -> senders.forEach(SequencedSender::checkSequence));
  }

  @Override
  public List<PerformanceTarget> targets(BenchResults results) {
    return List.of(
        PerformanceTarget.atLeast(
            "Produce with sequences",
            results.bar(FIGURE, "With"),
            results.bar(WITHOUT, "Without"),
            0.95));
  }

  /** One producer, with its share of the requests. A sequence is written into them in place. */
  private static final class SequencedSender {
    private static final int DIGITS = 12;

    private final BenchServer server;
    private final String producer;
    private final int digitsEnd;
    private final List<BenchRequest> requests;
    private long sequence;

    SequencedSender(BenchServer server, int index) {
      this.server = server;
      producer = server.call("POST", "/v1/producers", "{}").get("producer").stringValue();
      String path =
          Payloads.path(FIGURE)
              + "?producer="
              + producer
              + "&epoch=0&sequence="
              + "0".repeat(DIGITS);
      digitsEnd = ("POST " + path).getBytes(ISO_8859_1).length;
      int share = Payloads.KEYS / Payloads.BATCH / ProduceScenario.CONNECTIONS;
      requests =
          Payloads.bodies(Payloads.BATCH, Payloads.VALUE_BYTES)
              .skip((long) index * share)
              .limit(share)
              .map(body -> BenchRequest.post(path, body).forReuse())
              .toList();
    }

    long send(BooleanSupplier more) {
      long first = sequence;
      try (BenchConnection connection = server.connect()) {
        do {
          BenchRequest request = requests.get((int) (sequence % requests.size()));
          ByteBuffer bytes = request.bytes();
          long rest = sequence++;
          for (int at = digitsEnd - 1; rest > 0; rest /= 10) {
            bytes.put(at--, (byte) ('0' + rest % 10));
          }
          connection.call(request);
        } while (more.getAsBoolean());
      }
      return sequence - first;
    }

    void checkSequence() {
      assertThat(
              server.call("GET", "/v1/producers/" + producer, "").get("nextSequence").longValue())
          .as("requests written, against those sent")
          .isEqualTo(sequence);
    }
  }
}
