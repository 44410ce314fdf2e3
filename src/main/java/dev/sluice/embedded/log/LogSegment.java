package dev.sluice.embedded.log;

import dev.sluice.embedded.disk.DiskFile;
import dev.sluice.embedded.disk.FileCache;
import dev.sluice.record.BatchFormat;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One segment's three files. Its lock guards the index; the log file is only appended to, so
 * reading it needs no lock.
 */
final class LogSegment implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(LogSegment.class);

  private final Path directory;
  private final int swapGeneration;
  private final DiskFile file;
  private final SegmentIndex index;
  private volatile SegmentState state;
  private boolean indexChecked;

  LogSegment(FileCache files, Path directory, SegmentState state, int swapGeneration) {
    this.directory = directory;
    this.swapGeneration = swapGeneration;
    this.state = state;
    this.file = files.file(this::path);
    this.index =
        new SegmentIndex(
            files.file(() -> pathOf(SegmentFileName.OFFSET_INDEX)),
            files.file(() -> pathOf(SegmentFileName.TIME_INDEX)),
            state);
    this.indexChecked = state.size() == 0;
  }

  Path path() {
    return pathOf(SegmentFileName.LOG);
  }

  SegmentState state() {
    return state;
  }

  /** Adds a batch that starts at the segment's next offset, and arrived between these times. */
  synchronized void append(ByteBuffer batch, long firstArrival, long lastArrival)
      throws IOException {
    file.write(batch.duplicate(), state.size());
    index.add(batch, state.size());
    long end = BatchFormat.nextOffset(batch);
    long newest = BatchFormat.maxTimestamp(batch);
    state = state.plus(end, batch.remaining(), newest, firstArrival, lastArrival, index.state());
  }

  /** Makes the batches durable, and brings the index files up to date. */
  void sync() throws IOException {
    synchronized (this) {
      index.flush();
    }
    file.sync();
  }

  BatchScanner scan() {
    return new BatchScanner(file, path(), state);
  }

  /** A scanner that starts at the batch with this offset, or shortly before it. */
  synchronized BatchScanner scanFrom(long offset) throws IOException {
    if (!indexChecked) {
      checkIndex();
    }
    try {
      return locate(offset);
    } catch (NoSuchFileException | EOFException e) { // Someone has deleted the index.
      checkIndex();
      return locate(offset);
    }
  }

  /** An offset before which every timestamp in the segment is below this one. */
  synchronized long offsetBefore(long timestamp) throws IOException {
    checkIndex(); // Unlike a wrong offset entry, a wrong time entry would go unnoticed.
    return index.offsetBefore(timestamp);
  }

  /** Rebuilds the index if it is missing or wrong. */
  synchronized void checkIndex() throws IOException {
    if (!index.isIntact()) {
      LOG.info("Rebuilding the indexes of {}", path());
      rebuildIndex();
    }
    indexChecked = true;
  }

  @Override
  public void close() throws IOException {
    try (file) {
      index.close();
    }
  }

  private void rebuildIndex() throws IOException {
    index.clear();
    BatchScanner scanner = scan();
    try {
      for (ScannedSegmentRange part = scanner.next(); part != null; part = scanner.next()) {
        if (part instanceof ScannedSegmentRange.IntactBatch intact) {
          index.add(intact.batch(), intact.position());
        } else {
          index.skipUnread(state.maxTimestamp());
        }
      }
    } catch (IOException e) {
      index.skipUnread(state.maxTimestamp());
      throw e;
    }
    index.flush();
  }

  /** Starts at the last indexed batch that is not past the offset and matches its index entry. */
  private BatchScanner locate(long offset) throws IOException {
    BatchScanner scanner = scan();
    int number = index.entryFor(offset);
    while (number >= 0 && !scanner.tryMoveTo(index.entry(number), offset)) {
      number--;
    }
    return scanner;
  }

  private Path pathOf(String extension) {
    return new SegmentFileName(state.baseOffset(), extension, swapGeneration).in(directory);
  }
}
