package dev.sluice.store;

import dev.sluice.engine.ConsumerOptions.Assignor;
import java.util.function.Consumer;

/**
 * A consumer group, in {@link Table#GROUPS}.
 *
 * <pre>
 * key    name
 * value  generation 4 | assignor ("sticky", "range" or "roundRobin")
 * </pre>
 */
public record GroupRow(String name, int generation, Assignor assignor) {
  public static void forEach(Rows store, Consumer<GroupRow> visitor) {
    store.scan(
        Table.GROUPS,
        new byte[0],
        (key, value) -> {
          var row = new RowReader(value);
          visitor.accept(
              new GroupRow(
                  new RowReader(key).getString(),
                  row.getInt(),
                  StoredWords.assignor(row.getString())));
        });
  }

  public static void delete(Edits edits, String name) {
    edits.delete(Table.GROUPS, key(name));
  }

  public void put(Edits edits) {
    edits.put(
        Table.GROUPS,
        key(name),
        new RowWriter().putInt(generation).putString(StoredWords.of(assignor)).toBytes());
  }

  private static byte[] key(String name) {
    return new RowWriter().putString(name).toBytes();
  }
}
