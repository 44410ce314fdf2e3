package dev.sluice.api.http.codec;

import static dev.sluice.api.http.json.JsonReader.JsonKind.ARRAY;
import static dev.sluice.api.http.json.JsonReader.JsonKind.OBJECT;
import static dev.sluice.api.http.json.JsonReader.JsonKind.STRING;

import dev.sluice.api.http.json.AllowedJsonFields;
import dev.sluice.api.http.json.JsonReader;
import dev.sluice.api.http.json.UnescapedJsonBuffer;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.KeyValueFormat;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import dev.sluice.ingest.ProduceBatchBuilder;
import java.util.ArrayList;
import java.util.List;

/**
 * Reads a record's headers, and keeps their positions in the body until its key and value have been
 * encoded.
 */
public final class HeadersParser {
  private enum HeaderField {
    KEY,
    VALUE,
    FORMAT
  }

  private static final AllowedJsonFields<HeaderField> FIELDS =
      new AllowedJsonFields<>(HeaderField.class);

  private final JsonReader json;
  private final int maxHeaders;
  private final KeyValueFormat valueFormat;
  private final List<HeaderPosition> reused = new ArrayList<>();
  private final UnescapedJsonBuffer key = new UnescapedJsonBuffer();
  private final UnescapedJsonBuffer value = new UnescapedJsonBuffer();
  private int count;

  /** A value is in {@code valueFormat} unless its header names another. */
  public HeadersParser(JsonReader json, int maxHeaders, KeyValueFormat valueFormat) {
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
    json.expect(ARRAY, "headers, such as [{\"key\": \"trace\", \"value\": \"a1\"}],", "headers");
    for (boolean more = json.enter(ARRAY); more; more = json.next(ARRAY)) {
      if (count == maxHeaders) {
        throw Refusals.limitExceeded("headers in a record", maxHeaders, "headers").at("headers");
      }
      if (count == reused.size()) {
        reused.add(new HeaderPosition());
      }
      try {
        readHeader(reused.get(count));
      } catch (SluiceException e) {
        throw e.within("headers", count);
      }
      count++;
    }
  }

  public void addTo(ProduceBatchBuilder batch) {
    byte[] bytes = json.bytes();
    for (int i = 0; i < count; i++) {
      HeaderPosition header = reused.get(i);
      try {
        KeyValueDecoder.decode(
            bytes, header.keyStart, header.keyEnd, KeyValueFormat.TEXT, "key", key);
        KeyValueDecoder.decode(
            bytes, header.valueStart, header.valueEnd, header.format, "value", value);
      } catch (SluiceException e) {
        throw e.within("headers", i);
      }
      batch.header(key, value);
    }
  }

  private void readHeader(HeaderPosition header) {
    json.expect(OBJECT, "A header");
    header.valueStart = header.valueEnd;
    header.format = valueFormat;
    int seen = 0;
    for (boolean more = json.enter(OBJECT); more; more = json.next(OBJECT)) {
      HeaderField field = FIELDS.read(json, seen);
      seen |= AllowedJsonFields.bit(field);
      switch (field) {
        case KEY -> {
          header.keyStart = json.skipValue();
          header.keyEnd = json.position();
        }
        case VALUE -> {
          header.valueStart = json.skipValue();
          header.valueEnd = json.position();
        }
        case FORMAT -> header.format = KeyValueDecoder.read(json, "format", valueFormat);
      }
    }
    if ((seen & AllowedJsonFields.bit(HeaderField.KEY)) == 0
        || JsonReader.JsonKind.of(json.bytes()[header.keyStart]) != STRING) {
      throw ErrorCode.INVALID_REQUEST.because("A header needs a key that is a string.").at("key");
    }
  }

  /** Where a header's key and value lie in the request. */
  private static final class HeaderPosition {
    private int keyStart;
    private int keyEnd;
    private int valueStart;
    private int valueEnd;
    private KeyValueFormat format = KeyValueFormat.TEXT;
  }
}
