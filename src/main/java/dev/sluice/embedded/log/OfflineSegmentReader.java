package dev.sluice.embedded.log;

import dev.sluice.embedded.disk.Disk;
import dev.sluice.embedded.disk.DiskFile;
import dev.sluice.embedded.disk.FileCache;
import dev.sluice.record.BatchFormat;
import dev.sluice.record.MalformedBytesException;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Reads a segment of a log that is not open, and tells {@code onRead} of the bytes as it goes. */
public final class OfflineSegmentReader implements Closeable {
  private final Path path;
  private final DiskFile file;
  private final BatchScanner scanner;
  private final LongConsumer onRead;

  public OfflineSegmentReader(Disk disk, Path directory, SegmentState segment, LongConsumer onRead)
      throws IOException {
    this.path = SegmentCheck.pathsOf(disk, directory, segment).get(0);
    this.file = new FileCache(disk, 1).file(path);
    this.scanner = new BatchScanner(file, path, segment, 0, segment.baseOffset());
    this.onRead = onRead;
  }

  /** The next piece, or null at the end. An intact batch is uncompressed, and safe to walk. */
  public @Nullable SegmentPart next() throws IOException {
    SegmentPart piece = scanner.next();
    if (!(piece instanceof SegmentPart.IntactBatch stored)) {
      return piece;
    }
    onRead.accept(stored.batch().remaining());
    try {
      ByteBuffer batch = BatchFormat.decompress(stored.batch());
      SegmentCheck.countRecords(batch);
      return new SegmentPart.IntactBatch(batch, stored.position());
    } catch (MalformedBytesException e) {
      return stored.asDamaged(path);
    }
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
