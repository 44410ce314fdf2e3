package dev.sluice.fuzz;

import dev.sluice.coordinator.rows.RowEdits;
import dev.sluice.coordinator.rows.Table;
import dev.sluice.embedded.metadata.MetadataStore;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Rows in memory, for one thread. Opening RocksDB for each input would take most of a run. */
final class FuzzStore implements MetadataStore {
  private final Map<Table, NavigableMap<byte[], byte[]>> tables = new EnumMap<>(Table.class);

  @Override
  public byte @Nullable [] get(Table table, byte[] key) {
    return rows(table).get(key);
  }

  @Override
  public void scan(Table table, byte[] prefix, BiConsumer<byte[], byte[]> visitor) {
    keys(table, prefix).forEach(key -> visitor.accept(key, get(table, key)));
  }

  @Override
  public void write(RowEdits edits) {
    for (RowEdits.RowEdit edit : edits.list()) {
      NavigableMap<byte[], byte[]> rows = rows(edit.table());
      switch (edit.kind()) {
        case PUT -> rows.put(edit.key(), edit.value());
        case DELETE -> rows.remove(edit.key());
        case DELETE_PREFIX -> keys(edit.table(), edit.key()).forEach(rows::remove);
      }
    }
  }

  @Override
  public void sync() {}

  @Override
  public void close() {}

  private List<byte[]> keys(Table table, byte[] prefix) {
    return rows(table).tailMap(prefix).keySet().stream()
        .takeWhile(key -> Arrays.equals(Arrays.copyOf(key, prefix.length), prefix))
        .toList();
  }

  private NavigableMap<byte[], byte[]> rows(Table table) {
    return tables.computeIfAbsent(table, key -> new TreeMap<>(Arrays::compareUnsigned));
  }
}
