package dev.sluice.embedded.storage;

import dev.sluice.disk.ReadOnlyDisk;
import dev.sluice.embedded.DataDirectoryException;
import dev.sluice.log.Piece;
import dev.sluice.log.SegmentBatches;
import dev.sluice.log.SegmentState;
import dev.sluice.record.RecordCursor;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** The records of one partition of a {@link StoppedDirectory}, from its log start on. */
public final class StoredRecords implements Closeable {
  private final Path directory;
  private final Iterator<SegmentState> segments;
  private final long start;
  private final LongConsumer onRead;
  private @Nullable SegmentBatches batches;
  private RecordCursor cursor = new RecordCursor(List.of(), 0, 0);

  StoredRecords(Path directory, List<SegmentState> segments, long start, LongConsumer onRead) {
    this.directory = directory;
    this.segments = segments.iterator();
    this.start = start;
    this.onRead = onRead;
  }

  /**
   * A cursor that stands at the next record until the next call, or null at the end.
   *
   * @throws DataDirectoryException at damage
   */
  public @Nullable RecordCursor next() throws IOException {
    while (!cursor.next()) {
      Piece piece = nextPiece();
      if (piece == null) {
        return null;
      }
      if (piece instanceof Piece.Intact intact) {
        cursor = new RecordCursor(List.of(intact.batch()), start, Long.MAX_VALUE);
      } else if (piece instanceof Piece.Damaged damage && damage.nextOffset() > start) {
        throw new DataDirectoryException(
            damage.describe()
                + " Restore a backup, or run the repair command to go on without what is damaged.");
      }
    }
    return cursor;
  }

  @Override
  public void close() throws IOException {
    if (batches != null) {
      batches.close();
      batches = null;
    }
  }

  private @Nullable Piece nextPiece() throws IOException {
    Piece piece = batches == null ? null : batches.next();
    while (piece == null && segments.hasNext()) {
      close();
      batches = new SegmentBatches(new ReadOnlyDisk(), directory, segments.next(), onRead);
      piece = batches.next();
    }
    return piece;
  }
}
