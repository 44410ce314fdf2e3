package dev.sluice.store;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Sorted tables of rows. After a crash, the store is as it was after some {@link #write}, no
 * earlier than the last {@link #sync}. A read that meets damage throws {@code corrupt-data}.
 */
public interface Store extends Closeable {
  byte @Nullable [] get(Table table, byte[] key);

  /** Visits, in key order, each row whose key starts with the prefix. */
  void scan(Table table, byte[] prefix, BiConsumer<byte[], byte[]> visitor);

  void write(Edits edits) throws IOException;

  void sync() throws IOException;

  /** Closes without a sync. */
  @Override
  void close();

  /** Opens the store in a directory. */
  interface Opener {
    Store open(Path directory, boolean create) throws IOException;
  }
}
