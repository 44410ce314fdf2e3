package dev.sluice.api.http.codec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.api.http.json.JsonOutput;
import dev.sluice.engine.TopicPartition;
import java.io.IOException;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RecordJsonPrefixTest {
  @ParameterizedTest
  @ValueSource(longs = {0, 999_999_900, Long.MAX_VALUE - 100_000})
  void everyOpeningIsAsIfWrittenAfreshAcrossCarriesGapsAndTimestamps(long first)
      throws IOException {
    var random = new Random(first);
    var opening = new RecordJsonPrefix(new TopicPartition("t", 3));
    long offset = first;
    long timestamp = 0;
    for (int i = 0; i < 2000; i++) {
      var text = new StringBuilder();
      var out =
          new JsonOutput((bytes, length, last) -> text.append(new String(bytes, 0, length, UTF_8)));
      opening.write(offset, timestamp, out);
      out.finish();

      assertThat(text.toString())
          .isEqualTo(
              "{\"topic\":\"t\",\"partition\":3,\"offset\":%s,\"timestamp\":%s,\"key\":",
              offset, timestamp);
      offset += random.nextInt(20) == 0 ? 2 + random.nextInt(20) : 1;
      timestamp = random.nextInt(20) == 0 ? random.nextLong() >> random.nextInt(64) : timestamp;
    }
  }
}
