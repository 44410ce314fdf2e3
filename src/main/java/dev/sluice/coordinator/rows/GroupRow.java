package dev.sluice.coordinator.rows;

import dev.sluice.engine.ConsumerOptions.Assignor;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A consumer group, in {@link MetadataTableId#GROUPS}.
 *
 * <pre>
 * key    name
 * value  generation 4 | assignor ("sticky", "range" or "roundRobin") | count 4 | topic ids 16
 * </pre>
 *
 * @param topics those that the group reads or last read. Null for a row that ends after its
 *     assignor, as those of 0.1.0 do. That release reads no further, so it can share these rows.
 */
public record GroupRow(
    String name, int generation, Assignor assignor, @Nullable List<UUID> topics) {
  public static void forEach(RowSource store, Consumer<GroupRow> visitor) {
    store.forEach(MetadataTableId.GROUPS, (key, row) -> visitor.accept(read(key.getString(), row)));
  }

  public static void delete(RowEdits edits, String name) {
    edits.delete(MetadataTableId.GROUPS, key(name));
  }

  public void put(RowEdits edits) {
    var row = new RowWriter().putInt(generation).putString(StoredEnumNames.of(assignor));
    edits.put(
        MetadataTableId.GROUPS, key(name), (topics == null ? row : row.putUuids(topics)).toBytes());
  }

  private static byte[] key(String name) {
    return new RowWriter().putString(name).toBytes();
  }

  private static GroupRow read(String name, RowReader row) {
    int generation = row.getInt();
    Assignor assignor = StoredEnumNames.assignor(row.getString());
    return new GroupRow(name, generation, assignor, row.hasMore() ? row.getUuids() : null);
  }
}
