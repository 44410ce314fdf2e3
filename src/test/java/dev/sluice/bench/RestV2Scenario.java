package dev.sluice.bench;

import java.util.List;

/**
 * The load of {@link ProduceScenario}, with the same bodies sent as Kafka REST v2's format json.
 */
final class RestV2Scenario implements BenchScenario {
  private static final String FIGURE = "v2";
  private static final String NATIVE = "v2-native";
  private static final String TYPE = "application/vnd.kafka.json.v2+json";

  @Override
  public String name() {
    return FIGURE;
  }

  @Override
  public void measure(BenchHarness harness) {
    BenchServer server = harness.sluice();
    List<BenchRequest> batches =
        Payloads.bodies(Payloads.BATCH, Payloads.VALUE_BYTES)
            .map(body -> BenchRequest.of("POST", "/topics/" + FIGURE, TYPE, body).forReuse())
            .toList();
    harness.compare(
        ProduceLoad.batched(server, NATIVE, NATIVE, ProduceScenario.PARTITIONS)::measure,
        ProduceLoad.batched(server, FIGURE, FIGURE, ProduceScenario.PARTITIONS, batches)::measure);
  }

  @Override
  public List<PerformanceTarget> targets(BenchResults results) {
    return List.of(
        PerformanceTarget.atLeast(
            "Produce through Kafka REST v2",
            results.bar(FIGURE, "REST v2"),
            results.bar(NATIVE, "Native"),
            0.8));
  }
}
