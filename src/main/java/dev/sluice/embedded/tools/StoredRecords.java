package dev.sluice.embedded.tools;

import dev.sluice.embedded.directory.DataDirectoryException;
import dev.sluice.embedded.log.OfflineSegmentReader;
import dev.sluice.embedded.log.SegmentPart;
import dev.sluice.embedded.log.SegmentPart.DamagedRange;
import dev.sluice.embedded.log.SegmentState;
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
  private @Nullable OfflineSegmentReader batches;
  private RecordCursor cursor = new RecordCursor(List.of(), 0, 0);

  StoredRecords(Path directory, List<SegmentState> segments, long start, LongConsumer onRead) {
    this.directory = directory;
    this.segments = segments.iterator();
    this.start = start;
    this.onRead = onRead;
  }

  /**
   * A cursor on the next record, valid until the next call, or null at the end.
   *
   * @throws DataDirectoryException at damage
   */
  public @Nullable RecordCursor next() throws IOException {
    while (!cursor.next()) {
      SegmentPart part = nextPart();
      if (part == null) {
        return null;
      }
      if (part instanceof SegmentPart.IntactBatch intact) {
        cursor = new RecordCursor(List.of(intact.batch()), start, Long.MAX_VALUE);
      } else if (part instanceof DamagedRange damage && damage.nextOffset() > start) {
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

  private @Nullable SegmentPart nextPart() throws IOException {
    SegmentPart part = batches == null ? null : batches.next();
    while (part == null && segments.hasNext()) {
      close();
      batches = new OfflineSegmentReader(directory, segments.next(), onRead);
      part = batches.next();
    }
    return part;
  }
}
