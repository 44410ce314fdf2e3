package dev.sluice.coordinator.rows;

import java.util.function.Consumer;

/**
 * Why a consumer is gone, in {@link MetadataTableId#EVICTIONS}.
 *
 * <pre>
 * key    number 8, which rises with each eviction
 * value  consumer id | reason, as the API words it
 * </pre>
 */
public record EvictionRow(long number, String consumer, String reason) {
  /** Visits the oldest first. */
  public static void forEach(RowSource store, Consumer<EvictionRow> visitor) {
    store.forEach(
        MetadataTableId.EVICTIONS,
        (key, row) ->
            visitor.accept(new EvictionRow(key.getLong(), row.getString(), row.getString())));
  }

  public void put(RowEdits edits) {
    edits.put(
        MetadataTableId.EVICTIONS,
        key(),
        new RowWriter().putString(consumer).putString(reason).toBytes());
  }

  public void delete(RowEdits edits) {
    edits.delete(MetadataTableId.EVICTIONS, key());
  }

  private byte[] key() {
    return new RowWriter().putLong(number).toBytes();
  }
}
