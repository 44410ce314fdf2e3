package dev.sluice.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.client.TestConsumer;
import dev.sluice.testkit.client.TestResponse;
import dev.sluice.testkit.process.ServerProcess;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The main job on the jar, with {@code kill -9} after each thing that it has promised to keep. */
class KillIT {
  private static final int EVENTS = 2_000;
  private static final String MEMBER =
      "{'group':'readers','topics':['events'],'valueFormat':'text'}";

  @TempDir Path folder;

  @Test
  void acknowledgedRecordsCommitsAndConsumersSurvive() {
    List<String> events = events();
    try (var server = new ServerProcess(folder).start()) {
      TestClient http = server.client();
      http.createTopic("events", 6);
      byte[] file = String.join("\n", events).getBytes(UTF_8);
      http.postBytes("/v1/topics/events/raw?split=lines&keyPointer=/id", file).expect(200);

      server.killAndRestart();
      TestConsumer first = http.consumer(MEMBER);
      TestConsumer second = http.consumer(MEMBER);
      List<String> ofFirst = drain(first);
      List<String> ofSecond = drain(second);

      assertThat(List.of(ofFirst, ofSecond)).noneMatch(List::isEmpty);
      assertThat(Stream.concat(ofFirst.stream(), ofSecond.stream()).sorted()).isEqualTo(events);

      server.killAndRestart();

      http.get("/v1/groups/readers").has("/lag", "0");
      first.poll().has("/rewound", "true").has("/records", "[]");
    }
  }

  private static List<String> drain(TestConsumer consumer) {
    var values = new ArrayList<String>();
    for (TestResponse batch = consumer.poll();
        !batch.at("/records").isEmpty();
        batch = consumer.poll()) {
      values.addAll(batch.strings("records", "value"));
      consumer.commit();
    }
    return values;
  }

  /** Sorted lines of JSON that any parse and rewrite would change. */
  private static List<String> events() {
    var random = new Random(1);
    return IntStream.range(0, EVENTS)
        .mapToObj(
            i ->
                "{\"id\":\"e%05d\", \"size\":%s.10, \"place\":\"Ñandú \\u00e9 %s\"}"
                    .formatted(i, random.nextInt(10), "🌍".repeat(random.nextInt(100))))
        .toList();
  }
}
