package dev.sluice.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A consumer on a connection of its own. Each poll carries the cursor of the one before. */
final class BenchConsumer implements AutoCloseable {
  private static final String CURSOR = "\"cursor\":\"";

  /** Every record has this, and neither a payload nor the rest of a response does. */
  private static final String RECORD_MARK = ",\"timestamp\":";

  /** What Kafka's consumer fetches at once from four partitions. */
  private static final int MAX_BYTES = 4 << 20;

  private static final int TAIL_BYTES = 256;

  private final BenchConnection connection;
  private final String path;
  private final List<ParsedRecord> parsed = new ArrayList<>();
  private String cursor;
  private int counted;
  private int searched;

  /** Creates a consumer with these options. */
  BenchConsumer(BenchConnection connection, String options) {
    this.connection = connection;
    JsonNode created = connection.call(BenchRequest.post("/v1/consumers", options)).json();
    path = "/v1/consumers/" + created.get("id").asString();
    cursor = created.get("cursor").asString();
    connection.onProgress(this::countArrivals);
  }

  /** For a consumer that parses, and so need not search each response while it arrives. */
  void stopCounting() {
    connection.onProgress(() -> {});
  }

  /** The only member of its group. Nothing is committed, so it starts at the beginning. */
  static BenchConsumer subscribe(BenchServer server, String topic) {
    return new BenchConsumer(
        server.connect(), "{\"group\":\"%s\",\"topics\":[\"%s\"]}".formatted(topic, topic));
  }

  /** Holds the last response. */
  BenchConnection response() {
    return connection;
  }

  /** The records of the last response, which were counted while it arrived. */
  int countRecords() {
    return counted;
  }

  /** Parses the last response into an object for each record, and counts them. */
  int parseRecords() {
    parsed.clear();
    try (JsonParser json =
        JsonMapper.shared().createParser(connection.body(), 0, connection.length())) {
      while (!"records".equals(json.nextName())) {
        assertThat(json.currentToken()).as("a response has records").isNotNull();
      }
      json.nextToken();
      while (json.nextToken() == JsonToken.START_OBJECT) {
        parsed.add(parseRecord(json));
      }
    }
    return parsed.size();
  }

  private ParsedRecord parseRecord(JsonParser json) {
    var record = new ParsedRecord();
    for (String name = json.nextName(); name != null; name = json.nextName()) {
      json.nextToken();
      switch (name) {
        case "topic" -> record.topic = json.getString();
        case "partition" -> record.partition = json.getIntValue();
        case "offset" -> record.offset = json.getLongValue();
        case "timestamp" -> record.timestamp = json.getLongValue();
        case "key" -> record.key = json.getString();
        case "value" -> {
          int start = (int) json.currentTokenLocation().getByteOffset();
          json.skipChildren().finishToken();
          int end = (int) json.currentLocation().getByteOffset();
          record.value = Arrays.copyOfRange(connection.body(), start, end);
        }
        default -> json.skipChildren();
      }
    }
    return record;
  }

  /** Polls until a response is empty, and gives the number of records. */
  long drain(int maxRecords, ToIntFunction<BenchConsumer> counter) {
    long total = 0;
    int count;
    do {
      send(maxRecords, 0);
      count = counter.applyAsInt(receive());
      total += count;
    } while (count > 0);
    return total;
  }

  void send(int maxRecords, int waitMs) {
    String limits =
        ",\"maxRecords\":" + maxRecords + ",\"maxBytes\":" + MAX_BYTES + ",\"waitMs\":" + waitMs;
    connection.send(BenchRequest.post(path + "/poll", "{" + CURSOR + cursor + "\"" + limits + "}"));
  }

  /** Reads the answer to a poll and takes its cursor, which is mostly near the end. */
  BenchConsumer receive() {
    counted = 0;
    searched = 0;
    connection.receiveSuccess();
    String text = connection.textFrom(Math.max(0, connection.length() - TAIL_BYTES));
    if (!text.contains(CURSOR)) {
      text = connection.text();
    }
    int start = text.lastIndexOf(CURSOR) + CURSOR.length();
    cursor = text.substring(start, text.indexOf('"', start));
    return this;
  }

  /** The partitions that it has now. Like any request, this counts as a sign of life. */
  Set<Integer> partitions() {
    return connection
        .call(BenchRequest.of("GET", path, ""))
        .json()
        .get("assignment")
        .valueStream()
        .map(entry -> entry.get("partition").asInt())
        .collect(Collectors.toSet());
  }

  /** Searches the new bytes of a response for records, without parsing them. */
  private void countArrivals() {
    String text = connection.textFrom(Math.min(searched, connection.length()));
    for (int at = text.indexOf(RECORD_MARK);
        at >= 0;
        at = text.indexOf(RECORD_MARK, at + RECORD_MARK.length())) {
      counted++;
    }
    searched = Math.max(0, connection.length() - RECORD_MARK.length() + 1);
  }

  /** Goes away without leaving its group. */
  void vanish() {
    connection.close();
  }

  @Override
  public void close() {
    try (connection) {
      connection.call(BenchRequest.of("DELETE", path, ""));
    }
  }

  /** What Kafka's consumer makes of a record: its value stays bytes. */
  @SuppressWarnings("UnusedVariable") // Making it is the work that is measured.
  private static final class ParsedRecord {
    String topic;
    int partition;
    long offset;
    long timestamp;
    String key;
    byte[] value;
  }
}
