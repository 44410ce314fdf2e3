package dev.sluice.coordinator.rows;

import java.util.function.BiConsumer;

/** Sorted tables of rows, to be read. */
public interface RowSource {
  /** Visits, in key order, each row whose key starts with the prefix. */
  void scan(Table table, byte[] prefix, BiConsumer<byte[], byte[]> visitor);
}
