package dev.sluice.api.http.restproxy;

import dev.sluice.api.http.json.UnescapedJsonBuffer;
import java.io.ByteArrayOutputStream;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamWriteConstraints;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.exc.StreamReadException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonWriteFeature;

/**
 * Serializes a JSON key as Confluent's and Strimzi's gateways do, so that it keeps its partition
 * and replaces its older records in a compacted topic. Both parse the key and write it again with
 * Jackson 2. That differs from compact JSON in two ways: a character beyond U+FFFF becomes two
 * escapes, and a number with a fraction or an exponent is written as a {@code double}.
 */
final class JsonKeyNormalizer {
  /** The key has passed the scanner and its limits, so Jackson's own are lifted. */
  private static final JsonFactory JSON =
      JsonFactory.builder()
          .disable(JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8)
          // Double.toString changed in Java 19. This writes the newer form on any JVM.
          .enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER)
          .disable(TokenStreamFactory.Feature.CANONICALIZE_PROPERTY_NAMES)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNestingDepth(Integer.MAX_VALUE)
                  .maxNumberLength(Integer.MAX_VALUE)
                  .maxNameLength(Integer.MAX_VALUE)
                  .maxStringLength(Integer.MAX_VALUE)
                  .build())
          .streamWriteConstraints(
              StreamWriteConstraints.builder().maxNestingDepth(Integer.MAX_VALUE).build())
          .build();

  private static final int FIRST_OF_FOUR_BYTES = 0xf0;

  private JsonKeyNormalizer() {}

  /** Sets a span that holds compact JSON to the gateways' spelling of it. */
  static void normalize(UnescapedJsonBuffer key) {
    if (!mayDiffer(key.bytes(), key.start(), key.start() + key.length())) {
      return;
    }
    var bytes = new ByteArrayOutputStream(key.length());
    try (JsonParser in = JSON.createParser(ObjectReadContext.empty(), key.text());
        JsonGenerator out = JSON.createGenerator(ObjectWriteContext.empty(), bytes)) {
      for (JsonToken token = in.nextToken(); token != null; token = in.nextToken()) {
        switch (token) {
          case VALUE_NUMBER_FLOAT -> out.writeNumber(Double.parseDouble(in.getString()));
          case VALUE_NUMBER_INT ->
              out.writeNumber(in.getString().equals("-0") ? "0" : in.getString());
          default -> out.copyCurrentEvent(in);
        }
      }
    } catch (StreamReadException e) {
      return; // Jackson refuses half a surrogate pair in a name, so it has no spelling to match.
    }
    key.set(bytes.toByteArray(), 0, bytes.size());
  }

  /** Most keys are plain strings, whole numbers or objects of those, and need no parser. */
  private static boolean mayDiffer(byte[] json, int start, int end) {
    boolean inString = false;
    for (int at = start; at < end; at++) {
      int next = json[at] & 0xff;
      if (next == '"') {
        inString = !inString;
      } else if (next == '\\') {
        at++;
      } else if (inString ? next >= FIRST_OF_FOUR_BYTES : changesNumber(json, at)) {
        return true;
      }
    }
    return false;
  }

  private static boolean changesNumber(byte[] json, int at) {
    return switch (json[at]) {
      case '.', 'E' -> true;
      case 'e' -> Character.isDigit(json[at - 1]); // Not the end of true or false.
      case '-' -> json[at + 1] == '0';
      default -> false;
    };
  }
}
