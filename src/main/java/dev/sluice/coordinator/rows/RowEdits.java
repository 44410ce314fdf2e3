package dev.sluice.coordinator.rows;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * Changes to rows that take effect together, in order. Encoded as a row of
 *
 * <pre>
 * count | count x [kind (1 put, 2 delete, 3 delete by prefix) 1 | table 1 | key | value]
 * </pre>
 */
public final class RowEdits {
  private static final byte[] NO_VALUE = {};

  private final List<RowEdit> edits = new ArrayList<>();

  /** What an edit does. */
  public enum EditKind {
    PUT(1),
    DELETE(2),
    DELETE_PREFIX(3);

    private final byte id;

    EditKind(int id) {
      this.id = (byte) id;
    }
  }

  /** One change. The value is empty unless it is a put. */
  @SuppressWarnings("ArrayRecordComponent") // Edits are never compared.
  public record RowEdit(EditKind kind, MetadataTableId table, byte[] key, byte[] value) {}

  public RowEdits put(MetadataTableId table, byte[] key, byte[] value) {
    return add(new RowEdit(EditKind.PUT, table, key, value));
  }

  public RowEdits delete(MetadataTableId table, byte[] key) {
    return add(new RowEdit(EditKind.DELETE, table, key, NO_VALUE));
  }

  /** Deletes every row whose key starts with these bytes. */
  public RowEdits deletePrefix(MetadataTableId table, byte[] prefix) {
    return add(new RowEdit(EditKind.DELETE_PREFIX, table, prefix, NO_VALUE));
  }

  public RowEdits add(RowEdit edit) {
    edits.add(edit);
    return this;
  }

  public RowEdits addAll(RowEdits more) {
    edits.addAll(more.edits);
    return this;
  }

  public boolean isEmpty() {
    return edits.isEmpty();
  }

  public List<RowEdit> list() {
    return Collections.unmodifiableList(edits);
  }

  public byte[] encode() {
    var row = new RowWriter().putInt(edits.size());
    for (RowEdit edit : edits) {
      row.putByte(edit.kind().id).putByte(edit.table().id());
      row.putBytes(edit.key()).putBytes(edit.value());
    }
    return row.toBytes();
  }

  public static RowEdits decode(byte[] encoded) {
    var row = new RowReader(encoded);
    var decoded = new RowEdits();
    for (int left = row.getInt(); left > 0; left--) {
      EditKind kind = RowReader.constantOf(row.getByte(), EditKind.values(), each -> each.id);
      MetadataTableId table =
          RowReader.constantOf(row.getByte(), MetadataTableId.values(), MetadataTableId::id);
      decoded.add(new RowEdit(kind, table, row.getBytes(), row.getBytes()));
    }
    return decoded;
  }
}
