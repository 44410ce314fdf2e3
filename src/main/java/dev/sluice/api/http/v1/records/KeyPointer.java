package dev.sluice.api.http.v1.records;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.api.http.codec.KeyValueDecoder;
import dev.sluice.api.http.json.JsonReader;
import dev.sluice.api.http.json.JsonReader.JsonKind;
import dev.sluice.api.http.json.UnescapedJsonBuffer;
import dev.sluice.api.http.request.FieldChecks;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.KeyValueFormat;
import dev.sluice.engine.Names;
import dev.sluice.engine.SluiceException;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.core.JsonPointer;

/** A JSON Pointer (RFC 6901) to the key in each line of a body. */
final class KeyPointer {
  private static final int ABSENT = -1;

  private final String text;
  private final List<PointerToken> steps = new ArrayList<>();

  KeyPointer(String text) {
    if (!text.startsWith("/")) {
      throw FieldChecks.mustBe("keyPointer", "a JSON Pointer such as /id", Names.quote(text));
    }
    this.text = text;
    for (var rest = JsonPointer.compile(text); !rest.matches(); rest = rest.tail()) {
      steps.add(
          new PointerToken(rest.getMatchingProperty().getBytes(UTF_8), rest.getMatchingIndex()));
    }
  }

  /** Sets {@code key} from the line that the reader is on, all of which must be JSON. */
  void extract(JsonReader line, UnescapedJsonBuffer key) {
    int start = skipWholeLine(line);
    for (PointerToken step : steps) {
      line.moveTo(start);
      start = step.find(line);
      if (start == ABSENT) {
        throw noKey("nothing");
      }
    }
    line.moveTo(start);
    JsonKind kind = line.peek();
    if (kind != JsonKind.STRING && kind != JsonKind.NUMBER) {
      throw noKey(kind.phrase());
    }
    line.skipValue();
    KeyValueDecoder.decode(
        line.bytes(), start, line.position(), KeyValueFormat.TEXT, "keyPointer", key);
  }

  /** Returns where the line's value starts. */
  private static int skipWholeLine(JsonReader line) {
    try {
      int start = line.skipValue();
      line.expectEnd();
      return start;
    } catch (SluiceException e) {
      if (e.code() != ErrorCode.INVALID_REQUEST) {
        throw e;
      }
      throw e.code().because(e.detail() + " With keyPointer, each line is one whole JSON value.");
    }
  }

  private SluiceException noKey(String found) {
    return ErrorCode.INVALID_REQUEST
        .because(
            "There is %s at %s. Every line needs a string or a number there, as its key."
                .formatted(found, Names.quote(text)))
        .at("keyPointer");
  }

  /** One token of the pointer: a field's name, and an index if it can be read as one. */
  @SuppressWarnings("ArrayRecordComponent") // Tokens are never compared.
  private record PointerToken(byte[] name, int index) {
    /** Where the entry starts. Of a repeated field the last counts, as most parsers have it. */
    int find(JsonReader json) {
      JsonKind kind = json.peek();
      int found = ABSENT;
      if (kind == JsonKind.OBJECT || kind == JsonKind.ARRAY) {
        int entry = 0;
        for (boolean more = json.enter(kind); more; more = json.next(kind)) {
          boolean matches =
              kind == JsonKind.OBJECT ? json.readName().holds(name) : entry++ == index;
          int start = json.skipValue();
          found = matches ? start : found;
        }
      }
      return found;
    }
  }
}
