package dev.sluice.bench;

import java.util.List;
import java.util.stream.IntStream;

/** The load of {@link ProduceRow}, with the same bodies sent as Kafka REST v2's format json. */
final class RestV2Row implements Row {
  private static final String FIGURE = "v2";
  private static final String NATIVE = "v2-native";
  private static final String TYPE = "application/vnd.kafka.json.v2+json";

  @Override
  public String name() {
    return FIGURE;
  }

  @Override
  public void measure(Rig rig) {
    SluiceServer server = rig.sluice();
    List<Request> batches =
        IntStream.range(0, Payloads.KEYS / Payloads.BATCH)
            .mapToObj(i -> Payloads.body(i * Payloads.BATCH, Payloads.BATCH, Payloads.VALUE_BYTES))
            .map(body -> Request.of("POST", "/topics/" + FIGURE, TYPE, body).forReuse())
            .toList();
    ProduceLoad.compare(
        rig,
        ProduceLoad.batched(server, NATIVE, NATIVE, ProduceRow.PARTITIONS),
        new ProduceLoad(
            server,
            FIGURE,
            FIGURE,
            ProduceRow.PARTITIONS,
            more -> Payloads.BATCH * server.load(ProduceRow.CONNECTIONS, batches, more)));
  }

  @Override
  public List<Target> targets(Results results) {
    return List.of(
        Target.atLeast(
            "Produce through Kafka REST v2",
            results.bar(FIGURE, "REST v2"),
            results.bar(NATIVE, "Native"),
            0.8));
  }
}
