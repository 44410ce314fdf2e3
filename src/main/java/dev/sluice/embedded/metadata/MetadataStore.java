package dev.sluice.embedded.metadata;

import dev.sluice.coordinator.rows.MetadataTableId;
import dev.sluice.coordinator.rows.RowEdits;
import dev.sluice.coordinator.rows.RowSource;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Sorted tables of rows. After a crash, the store is as it was after some {@link #write}, no
 * earlier than the last {@link #sync}. A read that meets damage throws {@code corrupt-data}.
 */
public interface MetadataStore extends RowSource, Closeable {
  byte @Nullable [] get(MetadataTableId table, byte[] key);

  void write(RowEdits edits) throws IOException;

  void sync() throws IOException;

  /** Closes without a sync. */
  @Override
  void close();

  /** Opens the store in a directory. */
  interface Opener {
    MetadataStore open(Path directory, boolean create) throws IOException;
  }
}
