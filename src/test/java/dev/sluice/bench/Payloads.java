package dev.sluice.bench;

import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The records that both sides get: a number as the key, and an order in JSON as the value. */
public final class Payloads {
  /** Records in a request of the batched scenarios. */
  public static final int BATCH = 500;

  public static final int VALUE_BYTES = 110;

  /** Keys count from 0 up to this, as those of Kafka's tool do. */
  static final int KEYS = 32_000;

  /** The values that a producer which builds its own batches picks from. */
  static final int DISTINCT_VALUES = 1000;

  private Payloads() {}

  /** A value of exactly this size, which is the same for the same number. */
  public static String value(int number, int bytes) {
    var random = new SplittableRandom(number);
    var json =
        new StringBuilder(
            "{\"order\":%s,\"customer\":\"user-%s\",\"total\":%s.%s,\"paid\":%s,\"items\":[%s,%s],\"note\":\""
                .formatted(
                    number,
                    random.nextInt(10_000),
                    random.nextInt(1000),
                    random.nextInt(10, 100),
                    random.nextBoolean(),
                    random.nextInt(1000),
                    random.nextInt(1000)));
    while (json.length() < bytes - 2) {
      json.append((char) random.nextInt('a', 'z' + 1));
    }
    return json.append("\"}").toString();
  }

  /** The body of a produce, whose keys count up from {@code first}. */
  public static String body(int first, int records, int valueBytes) {
    return IntStream.range(first, first + records)
        .mapToObj(i -> "{\"key\":\"" + i + "\",\"value\":" + value(i, valueBytes) + "}")
        .collect(Collectors.joining(",", "{\"records\":[", "]}"));
  }

  static String path(String topic) {
    return "/v1/topics/" + topic + "/records";
  }

  /** Requests of {@link #BATCH} records, which together use every key. */
  static List<BenchRequest> batches(String topic, int valueBytes) {
    return requests(path(topic), BATCH, valueBytes);
  }

  static List<BenchRequest> requests(String path, int recordsEach, int valueBytes) {
    return bodies(recordsEach, valueBytes)
        .map(body -> BenchRequest.post(path, body).forReuse())
        .toList();
  }

  /** The bodies that a load sends in turn. No two have the same key. */
  static Stream<String> bodies(int recordsEach, int valueBytes) {
    return IntStream.range(0, KEYS / BATCH)
        .mapToObj(i -> body(i * recordsEach, recordsEach, valueBytes));
  }

  static BenchRequest oneRecord(String topic) {
    return BenchRequest.post(path(topic), body(0, 1, VALUE_BYTES)).forReuse();
  }
}
