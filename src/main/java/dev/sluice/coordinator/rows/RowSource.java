package dev.sluice.coordinator.rows;

import java.util.function.BiConsumer;

/** Read access to sorted tables of rows. */
public interface RowSource {
  /** Visits, in key order, each row whose key starts with the prefix. */
  void scan(MetadataTableId table, byte[] prefix, BiConsumer<byte[], byte[]> visitor);

  /** Visits every row of a table in key order, with a reader on its key and one on its value. */
  default void forEach(MetadataTableId table, BiConsumer<RowReader, RowReader> visitor) {
    scan(
        table,
        new byte[0],
        (key, value) -> visitor.accept(new RowReader(key), new RowReader(value)));
  }
}
