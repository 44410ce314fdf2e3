package dev.sluice.http.produce;

import static dev.sluice.http.json.JsonReader.Kind.ARRAY;
import static dev.sluice.http.json.JsonReader.Kind.OBJECT;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Format;
import dev.sluice.engine.Limits;
import dev.sluice.engine.NewRecords;
import dev.sluice.engine.SluiceException;
import dev.sluice.http.json.JsonReader;
import dev.sluice.http.json.Members;
import dev.sluice.http.json.Span;

/**
 * Reads a list of records into a draft. A record's fields come in any order, so the parser notes
 * where each lies, and encodes the record at its closing brace.
 */
final class RecordsParser {
  private enum Field {
    KEY,
    VALUE,
    PARTITION,
    TIMESTAMP,
    HEADERS,
    KEY_FORMAT,
    VALUE_FORMAT,
    TOMBSTONE,
    TOPIC,
    OFFSET
  }

  private static final Members<Field> FIELDS = new Members<>(Field.class);

  private final JsonReader json;
  private final Draft draft;
  private final Formats formats;
  private final HeadersParser headers;
  private final Span key = new Span();
  private final Span value = new Span();

  private int keyStart;
  private int keyEnd;
  private int valueStart;
  private int valueEnd;
  private int partition;
  private long timestamp;
  private Format keyFormat;
  private Format valueFormat;
  private boolean tombstone;
  private boolean fromOtherTopic;

  RecordsParser(JsonReader json, Draft draft, Formats formats, Limits limits) {
    this.json = json;
    this.draft = draft;
    this.formats = formats;
    this.headers = new HeadersParser(json, limits.headers(), Format.TEXT);
    this.keyFormat = formats.key();
    this.valueFormat = formats.value();
  }

  /** Reads the value of a field {@code records}. */
  void read() {
    try {
      json.expect(ARRAY, "records");
    } catch (SluiceException e) {
      throw e.at("records");
    }
    for (boolean more = json.enter(ARRAY); more; more = json.next(ARRAY)) {
      try {
        readRecord();
      } catch (SluiceException e) {
        throw Paths.within("records", draft.count(), e);
      }
    }
  }

  private void readRecord() {
    json.expect(OBJECT, "A record, such as {\"value\": 1},");
    reset();
    int seen = 0;
    for (boolean more = json.enter(OBJECT); more; more = json.next(OBJECT)) {
      Field field = FIELDS.read(json, seen);
      seen |= Members.bit(field);
      if (field == Field.KEY) {
        keyStart = json.skipValue();
        keyEnd = json.position();
      } else if (field == Field.VALUE) {
        valueStart = json.skipValue();
        valueEnd = json.position();
      } else if (!json.skipNull()) {
        readOptional(field);
      }
    }
    encode();
  }

  private void reset() {
    keyStart = keyEnd;
    valueStart = valueEnd;
    partition = Draft.NO_PARTITION;
    timestamp = NewRecords.NO_TIMESTAMP;
    keyFormat = formats.key();
    valueFormat = formats.value();
    tombstone = false;
    fromOtherTopic = false;
    headers.clear();
  }

  private void readOptional(Field field) {
    switch (field) {
      case PARTITION -> partition = (int) json.readNatural("partition", Integer.MAX_VALUE);
      case TIMESTAMP -> timestamp = json.readNatural("timestamp", Long.MAX_VALUE);
      case HEADERS -> headers.read();
      case KEY_FORMAT -> keyFormat = Formats.read(json, "keyFormat", keyFormat);
      case VALUE_FORMAT -> valueFormat = Formats.read(json, "valueFormat", valueFormat);
      case TOMBSTONE -> tombstone = json.readBoolean("tombstone");
      case TOPIC -> fromOtherTopic = !json.readString("topic").text().equals(draft.topic().name());
      case OFFSET -> json.readNatural("offset", Long.MAX_VALUE);
      case KEY, VALUE -> throw new IllegalArgumentException(field + " may be null");
    }
  }

  private void encode() {
    if (valueStart == valueEnd && !tombstone) {
      throw ErrorCode.INVALID_REQUEST
          .because("A record needs a value. For a tombstone, send null or \"tombstone\": true.")
          .at("value");
    }
    Formats.decode(json.bytes(), keyStart, keyEnd, keyFormat, "key", key);
    Formats.decode(json.bytes(), valueStart, valueEnd, valueFormat, "value", value);
    if (tombstone && !value.isNull()) {
      throw ErrorCode.INVALID_REQUEST
          .because("A tombstone has no value. Send only one of value and tombstone.")
          .at("tombstone");
    }
    draft.begin(key, value, headers.count(), fromOtherTopic ? Draft.NO_PARTITION : partition);
    headers.addTo(draft);
    draft.end(timestamp);
    if (valueFormat == Format.JSON || value.isNull()) {
      draft.valueIsJson();
    }
  }
}
