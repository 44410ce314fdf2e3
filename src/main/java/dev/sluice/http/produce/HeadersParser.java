package dev.sluice.http.produce;

import static dev.sluice.http.json.JsonReader.Kind.ARRAY;
import static dev.sluice.http.json.JsonReader.Kind.OBJECT;
import static dev.sluice.http.json.JsonReader.Kind.STRING;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Format;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import dev.sluice.http.json.JsonReader;
import dev.sluice.http.json.Members;
import dev.sluice.http.json.Span;
import java.util.ArrayList;
import java.util.List;

/** Reads a record's headers, and keeps their places until its key and value have been encoded. */
public final class HeadersParser {
  private enum Field {
    KEY,
    VALUE,
    FORMAT
  }

  private static final Members<Field> FIELDS = new Members<>(Field.class);

  private final JsonReader json;
  private final int maxHeaders;
  private final Format valueFormat;
  private final List<Header> reused = new ArrayList<>();
  private final Span key = new Span();
  private final Span value = new Span();
  private int count;

  /** A value is in {@code valueFormat} unless its header names another. */
  public HeadersParser(JsonReader json, int maxHeaders, Format valueFormat) {
    this.valueFormat = valueFormat;
    this.json = json;
    this.maxHeaders = maxHeaders;
  }

  public int count() {
    return count;
  }

  public void clear() {
    count = 0;
  }

  /** Reads the value of a record's {@code headers}. */
  public void read() {
    try {
      json.expect(ARRAY, "headers, such as [{\"key\": \"trace\", \"value\": \"a1\"}],");
    } catch (SluiceException e) {
      throw e.at("headers");
    }
    for (boolean more = json.enter(ARRAY); more; more = json.next(ARRAY)) {
      if (count == maxHeaders) {
        throw Refusals.limitExceeded("headers in a record", maxHeaders, "headers").at("headers");
      }
      if (count == reused.size()) {
        reused.add(new Header());
      }
      try {
        readHeader(reused.get(count));
      } catch (SluiceException e) {
        throw Paths.within("headers", count, e);
      }
      count++;
    }
  }

  public void addTo(Draft draft) {
    byte[] bytes = json.bytes();
    for (int i = 0; i < count; i++) {
      Header header = reused.get(i);
      try {
        Formats.decode(bytes, header.keyStart, header.keyEnd, Format.TEXT, "key", key);
        Formats.decode(bytes, header.valueStart, header.valueEnd, header.format, "value", value);
      } catch (SluiceException e) {
        throw Paths.within("headers", i, e);
      }
      draft.header(key, value);
    }
  }

  private void readHeader(Header header) {
    json.expect(OBJECT, "A header");
    header.valueStart = header.valueEnd;
    header.format = valueFormat;
    int seen = 0;
    for (boolean more = json.enter(OBJECT); more; more = json.next(OBJECT)) {
      Field field = FIELDS.read(json, seen);
      seen |= Members.bit(field);
      switch (field) {
        case KEY -> {
          header.keyStart = json.skipValue();
          header.keyEnd = json.position();
        }
        case VALUE -> {
          header.valueStart = json.skipValue();
          header.valueEnd = json.position();
        }
        case FORMAT -> header.format = Formats.read(json, "format", valueFormat);
      }
    }
    if ((seen & Members.bit(Field.KEY)) == 0
        || JsonReader.Kind.of(json.bytes()[header.keyStart]) != STRING) {
      throw ErrorCode.INVALID_REQUEST.because("A header needs a key that is a string.").at("key");
    }
  }

  /** Where a header's key and value lie in the request. */
  private static final class Header {
    private int keyStart;
    private int keyEnd;
    private int valueStart;
    private int valueEnd;
    private Format format = Format.TEXT;
  }
}
