package dev.sluice.api.http.restproxy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.sluice.api.http.json.UnescapedJsonBuffer;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Holds the spelling of keys to Jackson 2 with its defaults, which is what the gateways run. */
class JsonKeyNormalizerTest {
  private static final ObjectMapper GATEWAY = new ObjectMapper();
  private static final List<String> LITERALS =
      List.of(
          "true false null 0 -0 -0.0 -0.5 -7 1.10 1e3 1E+3 25e-1 1e7 0.0001 1e400 -1e-400 123456789012345678901234567890 0.1234567890123456789"
              .split(" ", -1));
  private static final List<String> PIECES =
      List.of(
          "a|1e3|-0|.| |é|€|😀|\\ud83d\\ude00|\\u0041|\\u001f|\\n|\\/|\\\"|\\\\|\177"
              .split("\\|", -1));

  private final Random random = new Random(1);

  @Test
  void anyKeyGetsTheBytesThatAGatewayWrites() throws IOException {
    for (int i = 0; i < 5000; i++) {
      String key = value(2);

      assertThat(respelled(key))
          .as(key)
          .isEqualTo(new String(GATEWAY.writeValueAsBytes(GATEWAY.readTree(key)), UTF_8));
    }
  }

  @Test
  void halfASurrogatePairAndKeysBeyondJacksonsLimitsAreKept() {
    String digits = "9".repeat(2000);
    String deep = "[".repeat(2000) + "%s" + "]".repeat(2000);

    assertThat(respelled("\"\\ud83d😀\"")).isEqualTo("\"\\uD83D\\uD83D\\uDE00\"");
    assertThat(respelled("{\"\\uD83D\":1e0}")).isEqualTo("{\"\\uD83D\":1e0}");
    assertThat(respelled("[" + digits + ",1e0]")).isEqualTo("[" + digits + ",1.0]");
    assertThat(respelled(deep.replace("%s", "1e0"))).isEqualTo(deep.replace("%s", "1.0"));
  }

  private static String respelled(String json) {
    byte[] bytes = json.getBytes(UTF_8);
    var key = new UnescapedJsonBuffer();
    key.setCompact(bytes, 0, bytes.length);
    JsonKeyNormalizer.normalize(key);
    return key.text();
  }

  private String value(int depth) {
    return switch (random.nextInt(depth == 0 ? 2 : 4)) {
      case 0 -> LITERALS.get(random.nextInt(LITERALS.size()));
      case 1 -> string("");
      case 2 -> "[" + value(depth - 1) + ", " + value(depth - 1) + "]";
      default ->
          "{%s: %s,%s:%s}".formatted(string("z"), value(depth - 1), string("b"), value(depth - 1));
    };
  }

  private String string(String start) {
    var text = new StringBuilder("\"").append(start);
    random.ints(random.nextInt(4), 0, PIECES.size()).forEach(i -> text.append(PIECES.get(i)));
    return text.append('"').toString();
  }
}
