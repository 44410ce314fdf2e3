package dev.sluice.embedded.metadata;

import dev.sluice.coordinator.rows.RowEdits;
import dev.sluice.coordinator.rows.RowWriter;
import dev.sluice.coordinator.rows.Table;
import java.util.function.Consumer;

/**
 * The epoch at which the new names of one bucket start, in {@link Table#FIRST_EPOCHS}. It is above
 * every epoch of the bucket's deleted names, which therefore need no rows of their own.
 *
 * <pre>
 * key    bucket 4
 * value  epoch 8
 * </pre>
 */
public record FirstEpochRow(int bucket, long epoch) {
  private static final int BUCKETS = 1 << 14;

  /** The language fixes a string's hash code, so a name keeps its bucket. */
  public static int bucketOf(String name) {
    return Math.floorMod(name.hashCode(), BUCKETS);
  }

  public static void forEach(MetadataStore store, Consumer<FirstEpochRow> visitor) {
    store.forEach(
        Table.FIRST_EPOCHS,
        (key, value) -> visitor.accept(new FirstEpochRow(key.getInt(), value.getLong())));
  }

  public RowEdits put(RowEdits edits) {
    return edits.put(
        Table.FIRST_EPOCHS,
        new RowWriter().putInt(bucket).toBytes(),
        new RowWriter().putLong(epoch).toBytes());
  }
}
