package dev.sluice.bench;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * The load of {@link ProduceRow}, with a producer for each connection and a sequence for each
 * request.
 */
final class SequencesRow implements Row {
  private static final String FIGURE = "sequences";
  private static final String WITHOUT = "sequences-off";

  @Override
  public String name() {
    return FIGURE;
  }

  @Override
  public void measure(Rig rig) {
    SluiceServer server = rig.sluice();
    ProduceLoad without = ProduceLoad.batched(server, WITHOUT, WITHOUT, ProduceRow.PARTITIONS);
    withLoad(server, FIGURE, with -> ProduceLoad.compare(rig, without, with));
  }

  /** Opens the producers, lends their load, and checks that each request was written once. */
  static void withLoad(SluiceServer server, String figure, Consumer<ProduceLoad> use) {
    List<Sender> senders =
        IntStream.range(0, ProduceRow.CONNECTIONS).mapToObj(i -> new Sender(server, i)).toList();
    use.accept(
        new ProduceLoad(
            server,
            figure,
            FIGURE,
            ProduceRow.PARTITIONS,
            more -> Payloads.BATCH * Threads.sum(senders.size(), i -> senders.get(i).send(more))));
    senders.forEach(Sender::checkSequence);
  }

  @Override
  public List<Target> targets(Results results) {
    return List.of(
        Target.atLeast(
            "Produce with sequences",
            results.bar(FIGURE, "With"),
            results.bar(WITHOUT, "Without"),
            0.9));
  }

  /** One producer, with its share of the requests. A sequence is written into them in place. */
  private static final class Sender {
    private static final int DIGITS = 12;

    private final SluiceServer server;
    private final String producer;
    private final int digitsEnd;
    private final List<Request> requests;
    private long sequence;

    Sender(SluiceServer server, int index) {
      this.server = server;
      producer = server.call("POST", "/v1/producers", "{}").get("producer").stringValue();
      String path =
          Payloads.path(FIGURE)
              + "?producer="
              + producer
              + "&epoch=0&sequence="
              + "0".repeat(DIGITS);
      digitsEnd = ("POST " + path).getBytes(ISO_8859_1).length;
      int share = Payloads.KEYS / Payloads.BATCH / ProduceRow.CONNECTIONS;
      requests =
          IntStream.range(index * share, (index + 1) * share)
              .mapToObj(
                  i -> Payloads.body(i * Payloads.BATCH, Payloads.BATCH, Payloads.VALUE_BYTES))
              .map(body -> Request.post(path, body).forReuse())
              .toList();
    }

    long send(BooleanSupplier more) {
      long first = sequence;
      try (Connection connection = server.connect()) {
        do {
          Request request = requests.get((int) (sequence % requests.size()));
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
