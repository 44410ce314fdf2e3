package dev.sluice.api.http.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.json.JsonMapper;

class JsonCompactorTest {
  private static final JsonMapper JSON = JsonMapper.shared();
  private static final int[] CHARACTERS = "ab /\"\\\b\f\n\r\t\0\037\177é€😀".codePoints().toArray();

  @Test
  void anySpellingBecomesTheOneThatJacksonWrites() {
    var random = new Random(1);
    for (int i = 0; i < 2000; i++) {
      Object value =
          List.of(Map.of(text(random), text(random)), List.of(), random.nextInt(), text(random));
      var writer = random.nextBoolean() ? JSON.writerWithDefaultPrettyPrinter() : JSON.writer();
      if (random.nextBoolean()) {
        writer =
            writer
                .with(JsonWriteFeature.ESCAPE_NON_ASCII)
                .with(JsonWriteFeature.ESCAPE_FORWARD_SLASHES);
      }

      assertThat(compact(writer.writeValueAsString(value)))
          .isEqualTo(JSON.writeValueAsString(value));
    }
  }

  @Test
  void needlessEscapesGoAndHalfASurrogatePairStays() {
    assertThat(compact("\"\\u0041\\u000a\\u0022 \\u001f\\ud83d!\""))
        .isEqualTo("\"A\\n\\\" \\u001F\\uD83D!\"");
  }

  @Test
  void aLoneSpaceIsFoundWhereverItLies() {
    for (int zeros = 0; zeros < 20; zeros++) {
      String number = "1" + "0".repeat(zeros);

      assertThat(compact("[" + number + " ,\"é\"]")).isEqualTo("[" + number + ",\"é\"]");
    }
  }

  private static String text(Random random) {
    var text = new StringBuilder();
    random
        .ints(random.nextInt(12), 0, CHARACTERS.length)
        .forEach(i -> text.appendCodePoint(CHARACTERS[i]));
    return text.toString();
  }

  private static String compact(String json) {
    byte[] bytes = (" " + json + " ").getBytes(UTF_8);
    var span = new UnescapedJsonBuffer();
    span.setCompact(bytes, 1, bytes.length - 1);
    return span.text();
  }
}
