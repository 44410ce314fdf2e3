package dev.sluice.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.io.SerializedString;
import tools.jackson.databind.json.JsonMapper;

/**
 * A producer that does what Kafka's does. It is given values as bytes, builds each request from
 * them as it goes, and reads the offsets in each response. It uses Jackson for both.
 */
final class BodyBuildingProducer {
  private static final SerializedString KEY = new SerializedString("key");
  private static final SerializedString VALUE = new SerializedString("value");
  private static final List<SerializedString> VALUES =
      IntStream.range(0, Payloads.DISTINCT_VALUES)
          .mapToObj(i -> new SerializedString(Payloads.value(i, Payloads.VALUE_BYTES)))
          .toList();

  private final BenchServer server;
  private final String path;
  private final SplittableRandom random;
  private final ByteArrayOutputStream body = new ByteArrayOutputStream();
  private int key;

  BodyBuildingProducer(BenchServer server, String topic, int seed) {
    this.server = server;
    this.path = Payloads.path(topic);
    this.random = new SplittableRandom(seed);
  }

  /** Sends one request after another, and gives the number of records. */
  long send(BooleanSupplier more) {
    long records = 0;
    try (BenchConnection connection = server.connect()) {
      do {
        connection.call(nextRequest());
        assertThat(countOffsets(connection)).as("offsets in a response").isEqualTo(Payloads.BATCH);
        records += Payloads.BATCH;
      } while (more.getAsBoolean());
    }
    return records;
  }

  private BenchRequest nextRequest() {
    body.reset();
    try (JsonGenerator json = JsonMapper.shared().createGenerator(body)) {
      json.writeStartObject().writeArrayPropertyStart("records");
      for (int i = 0; i < Payloads.BATCH; i++, key = (key + 1) % Payloads.KEYS) {
        json.writeStartObject().writeName(KEY).writeString(Integer.toString(key));
        json.writeName(VALUE).writeRawValue(VALUES.get(random.nextInt(VALUES.size())));
        json.writeEndObject();
      }
      json.writeEndArray().writeEndObject();
    }
    byte[] head =
        BenchRequest.head("POST", path, "application/json", body.size()).getBytes(US_ASCII);
    return new BenchRequest(
        ByteBuffer.allocate(head.length + body.size()).put(head).put(body.toByteArray()).flip());
  }

  private static int countOffsets(BenchConnection response) {
    int count = 0;
    try (JsonParser json =
        JsonMapper.shared().createParser(response.body(), 0, response.length())) {
      for (JsonToken token = json.nextToken(); token != null; token = json.nextToken()) {
        if (token == JsonToken.VALUE_NUMBER_INT
            && json.currentName().equals("offset")
            && json.getLongValue() >= 0) {
          count++;
        }
      }
    }
    return count;
  }
}
