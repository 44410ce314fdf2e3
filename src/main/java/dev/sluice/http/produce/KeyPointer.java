package dev.sluice.http.produce;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Format;
import dev.sluice.engine.Names;
import dev.sluice.engine.SluiceException;
import dev.sluice.http.json.JsonReader;
import dev.sluice.http.json.JsonReader.Kind;
import dev.sluice.http.json.Span;
import dev.sluice.http.request.Fields;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.core.JsonPointer;

/** A JSON Pointer (RFC 6901) to the key in each line of a body. */
final class KeyPointer {
  private static final int ABSENT = -1;

  private final String text;
  private final List<Step> steps = new ArrayList<>();

  KeyPointer(String text) {
    if (!text.startsWith("/")) {
      throw Fields.mustBe("keyPointer", "a JSON Pointer such as /id", Names.quote(text));
    }
    this.text = text;
    for (var rest = JsonPointer.compile(text); !rest.matches(); rest = rest.tail()) {
      steps.add(new Step(rest.getMatchingProperty().getBytes(UTF_8), rest.getMatchingIndex()));
    }
  }

  /** Sets {@code key} from the line that the reader is on, all of which must be JSON. */
  void extract(JsonReader line, Span key) {
    int start = skipWholeLine(line);
    for (Step step : steps) {
      line.moveTo(start);
      start = step.find(line);
      if (start == ABSENT) {
        throw noKey("nothing");
      }
    }
    line.moveTo(start);
    Kind kind = line.peek();
    if (kind != Kind.STRING && kind != Kind.NUMBER) {
      throw noKey(kind.phrase());
    }
    line.skipValue();
    Formats.decode(line.bytes(), start, line.position(), Format.TEXT, "keyPointer", key);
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
  private static final class Step {
    private final byte[] name;
    private final int index;

    Step(byte[] name, int index) {
      this.name = name;
      this.index = index;
    }

    /** Where the entry starts. Of a repeated field the last counts, as most parsers have it. */
    int find(JsonReader json) {
      Kind kind = json.peek();
      int found = ABSENT;
      if (kind == Kind.OBJECT || kind == Kind.ARRAY) {
        int entry = 0;
        for (boolean more = json.enter(kind); more; more = json.next(kind)) {
          boolean matches = kind == Kind.OBJECT ? json.readName().holds(name) : entry++ == index;
          int start = json.skipValue();
          found = matches ? start : found;
        }
      }
      return found;
    }
  }
}
