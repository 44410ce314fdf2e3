package dev.sluice.embedded.log;

import dev.sluice.embedded.disk.DiskFile;
import dev.sluice.embedded.disk.FileCache;
import dev.sluice.embedded.disk.ReadOnlyDisk;
import dev.sluice.embedded.log.ScannedSegmentRange.DamagedRange;
import dev.sluice.record.BatchFormat;
import dev.sluice.record.MalformedBytesException;
import dev.sluice.record.RecordIterator;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads a segment of a log that is not open, up to the size that the last checkpoint recorded. It
 * changes no file.
 */
public final class OfflineSegmentReader implements Closeable {
  private final Path path;
  private final DiskFile file;
  private final SegmentIndex index;
  private final BatchScanner scanner;
  private final LongConsumer onRead;

  /** Tells {@code onRead} how many bytes each step has read. */
  public OfflineSegmentReader(Path directory, SegmentState segment, LongConsumer onRead) {
    // If a crash came between recording a rewrite and renaming it, read the rewritten file.
    var disk = new ReadOnlyDisk();
    List<Path> paths =
        SegmentFileName.of(segment.baseOffset(), segment.generation()).stream()
            .map(name -> (disk.exists(name.in(directory)) ? name : name.inPlace()).in(directory))
            .toList();
    var files = new FileCache(disk, paths.size());
    this.path = paths.get(0);
    this.file = files.file(path);
    this.index = new SegmentIndex(files.file(paths.get(1)), files.file(paths.get(2)), segment);
    this.scanner = new BatchScanner(file, path, segment);
    this.onRead = onRead;
  }

  /** The next part, or null at the end. An intact batch is uncompressed, and its records parse. */
  public @Nullable ScannedSegmentRange next() throws IOException {
    ScannedSegmentRange part = scanner.next();
    if (part instanceof DamagedRange damaged) {
      onRead.accept(damaged.endPosition() - damaged.position());
    }
    if (!(part instanceof ScannedSegmentRange.IntactBatch stored)) {
      return part;
    }
    onRead.accept(stored.batch().remaining());
    try {
      ByteBuffer batch = BatchFormat.decompress(stored.batch());
      for (var record = new RecordIterator(List.of(batch), 0, Long.MAX_VALUE); record.next(); ) {
        record.measure();
      }
      return new ScannedSegmentRange.IntactBatch(batch, stored.position());
    } catch (MalformedBytesException e) {
      return stored.asDamaged(path);
    }
  }

  /** Whether the index files are as the checkpoint recorded them. */
  public boolean indexesMatch() throws IOException {
    return index.isIntact();
  }

  @Override
  public void close() throws IOException {
    try (file) {
      index.close();
    }
  }
}
