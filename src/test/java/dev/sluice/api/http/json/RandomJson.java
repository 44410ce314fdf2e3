package dev.sluice.api.http.json;

import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Seeded JSON texts, and the near misses that tell a strict parser from a lax one. */
final class RandomJson {
  private static final List<String> SCALARS =
      List.of(
          "true",
          "false",
          "null",
          "0",
          "-0",
          "17",
          "-3.50",
          "1e400",
          "2E-7",
          "0.1e+2",
          "1234567890123456789012345");
  private static final List<String> STRING_PIECES =
      List.of(
          "a",
          "plain ascii",
          " ",
          "é",
          "€",
          "😀",
          "\\n",
          "\\\"",
          "\\\\",
          "\\/",
          "\\b\\f\\r\\t",
          "\\u0000",
          "\\u00E9",
          "\\u20ac",
          "\\ud83d\\ude00",
          "\177",
          "]",
          "}");
  private static final List<String> SPACES = List.of("", "", "", " ", "\n", "\r\n", "\t");
  private static final byte[] TELLING_BYTES =
      HexFormat.of()
          .parseHex("7b7d5b5d222c3a5c2d2b2e30316545756e742027002f0a0c1f7f80bfc0c2e0eda0f0f490ff");

  private final Random random;

  RandomJson(long seed) {
    random = new Random(seed);
  }

  String value(int depth) {
    String value =
        switch (random.nextInt(depth == 0 ? 2 : 4)) {
          case 0 -> pick(SCALARS);
          case 1 -> string();
          case 2 -> "[" + several(",", () -> value(depth - 1)) + pick(SPACES) + "]";
          default -> "{" + several(",", () -> member(depth - 1)) + pick(SPACES) + "}";
        };
    return pick(SPACES) + value + pick(SPACES);
  }

  String string() {
    return '"' + several("", () -> pick(STRING_PIECES)) + '"';
  }

  /** The text with one byte replaced, added or removed, or cut short, or left as it is. */
  byte[] damage(byte[] text) {
    int at = random.nextInt(text.length);
    int how = random.nextInt(5);
    var damaged = new ByteArrayOutputStream();
    damaged.write(text, 0, at);
    if (how <= 1) {
      damaged.write(TELLING_BYTES[random.nextInt(TELLING_BYTES.length)]);
    }
    int rest = how == 3 ? text.length : how == 0 || how == 2 ? at + 1 : at;
    damaged.write(text, rest, text.length - rest);
    return damaged.toByteArray();
  }

  /** The text from position 1 of an array, before bytes that would mislead a scan past its end. */
  byte[] embed(byte[] text) {
    byte[] array = new byte[1 + text.length + random.nextInt(12)];
    Arrays.fill(array, TELLING_BYTES[random.nextInt(TELLING_BYTES.length)]);
    System.arraycopy(text, 0, array, 1, text.length);
    return array;
  }

  private String member(int depth) {
    return pick(SPACES) + string() + pick(SPACES) + ":" + value(depth);
  }

  private String several(String separator, Supplier<String> next) {
    return Stream.generate(next).limit(random.nextInt(4)).collect(Collectors.joining(separator));
  }

  private String pick(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
