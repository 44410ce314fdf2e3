package dev.sluice.store;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/**
 * Changes to rows that take effect together, in order. Encoded as a row of
 *
 * <pre>
 * count | count x [kind (1 put, 2 delete, 3 delete by prefix) 1 | table 1 | key | value]
 * </pre>
 */
public final class Edits {
  private static final byte[] NO_VALUE = {};

  private final List<Edit> edits = new ArrayList<>();

  /** What an edit does. */
  public enum Kind {
    PUT(1),
    DELETE(2),
    DELETE_PREFIX(3);

    private final byte id;

    Kind(int id) {
      this.id = (byte) id;
    }

    private static Kind withId(byte id) {
      return Stream.of(values())
          .filter(kind -> kind.id == id)
          .findAny()
          .orElseThrow(RowReader::malformed);
    }
  }

  /** One change. The value is empty unless it is a put. */
  @SuppressWarnings("ArrayRecordComponent") // Edits are never compared.
  public record Edit(Kind kind, Table table, byte[] key, byte[] value) {}

  public Edits put(Table table, byte[] key, byte[] value) {
    edits.add(new Edit(Kind.PUT, table, key, value));
    return this;
  }

  public Edits delete(Table table, byte[] key) {
    edits.add(new Edit(Kind.DELETE, table, key, NO_VALUE));
    return this;
  }

  /** Deletes every row whose key starts with these bytes. */
  public Edits deletePrefix(Table table, byte[] prefix) {
    edits.add(new Edit(Kind.DELETE_PREFIX, table, prefix, NO_VALUE));
    return this;
  }

  public Edits addAll(Edits more) {
    edits.addAll(more.edits);
    return this;
  }

  public boolean isEmpty() {
    return edits.isEmpty();
  }

  public List<Edit> list() {
    return Collections.unmodifiableList(edits);
  }

  public byte[] encode() {
    var row = new RowWriter().putInt(edits.size());
    for (Edit edit : edits) {
      row.putByte(edit.kind().id).putByte(edit.table().id());
      row.putBytes(edit.key()).putBytes(edit.value());
    }
    return row.toBytes();
  }

  public static Edits decode(byte[] encoded) {
    var row = new RowReader(encoded);
    var decoded = new Edits();
    for (int left = row.getInt(); left > 0; left--) {
      decoded.edits.add(
          new Edit(
              Kind.withId(row.getByte()),
              Table.withId(row.getByte()),
              row.getBytes(),
              row.getBytes()));
    }
    return decoded;
  }
}
