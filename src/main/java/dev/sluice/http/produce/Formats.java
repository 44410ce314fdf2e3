package dev.sluice.http.produce;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Format;
import dev.sluice.engine.SluiceException;
import dev.sluice.http.json.JsonReader;
import dev.sluice.http.json.JsonReader.Kind;
import dev.sluice.http.json.Span;
import dev.sluice.http.request.Choices;
import java.util.Arrays;
import java.util.Base64;

/** The formats of keys and values, and how a JSON value in a format becomes bytes. */
public record Formats(Format key, Format value) {
  static final Formats DEFAULTS = new Formats(Format.TEXT, Format.JSON);

  /** Reads the name of a format. */
  static Format read(JsonReader json, String field, Format absent) {
    return json.skipNull()
        ? absent
        : Choices.parse(field, json.readString(field).text(), Format.class);
  }

  /**
   * Sets a span to the bytes that a well-formed JSON value stands for. An empty range is a value
   * that was not sent.
   */
  public static Span decode(
      byte[] json, int start, int end, Format format, String field, Span target) {
    if (start == end || json[start] == 'n') {
      return target.setNull();
    }
    if (format == Format.JSON) {
      return target.set(json, start, end);
    }
    Kind kind = Kind.of(json[start]);
    if (kind == Kind.NUMBER && format == Format.TEXT) {
      return target.set(json, start, end);
    }
    if (kind != Kind.STRING) {
      throw ErrorCode.INVALID_REQUEST
          .because(
              "In the format %s, %s must be a string, not %s. Send a string, or use the format json."
                  .formatted(Choices.wireName(format), field, kind.phrase()))
          .at(field);
    }
    try {
      target.setUnquoted(json, start, end);
      return format == Format.TEXT ? target : decodeBase64(target, field);
    } catch (SluiceException e) {
      throw e.at(field);
    }
  }

  private static Span decodeBase64(Span text, String field) {
    if (text.length() % 4 != 0) { // The decoder alone would let text that was cut short pass.
      throw notBase64(field);
    }
    try {
      byte[] encoded = Arrays.copyOfRange(text.bytes(), text.start(), text.start() + text.length());
      byte[] decoded = Base64.getDecoder().decode(encoded);
      return text.set(decoded, 0, decoded.length);
    } catch (IllegalArgumentException e) {
      throw notBase64(field);
    }
  }

  private static SluiceException notBase64(String field) {
    return ErrorCode.INVALID_REQUEST.because(
        field
            + " is not base64. Use only A-Z, a-z, 0-9, '+' and '/', with no line breaks, padded"
            + " with '=' to a multiple of four characters.");
  }
}
