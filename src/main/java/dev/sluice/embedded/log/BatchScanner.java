package dev.sluice.embedded.log;

import dev.sluice.embedded.disk.DiskFile;
import dev.sluice.embedded.log.ScannedSegmentRange.DamagedRange;
import dev.sluice.record.BatchFormat;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Reads a segment's batches in order and checks each: its length, its CRC, and that it starts where
 * the last one ended. After damage it finds the next batch that is intact.
 */
final class BatchScanner {
  private static final int SEARCH_BYTES = 64 * 1024;
  private static final int TRUSTED_BYTES = 2 << 20;

  private final DiskFile file;
  private final Path path;
  private final SegmentState segment;
  private int position;
  private long offset;

  /** What follows the last batch, which is read along with it to save a system call. */
  private @Nullable ByteBuffer nextHeader;

  /** Starts at a position where a batch that begins with this offset should be. */
  BatchScanner(DiskFile file, Path path, SegmentState segment, int position, long offset) {
    this.file = file;
    this.path = path;
    this.segment = segment;
    this.position = position;
    this.offset = offset;
  }

  /** The next part, or null at the segment's end. */
  @Nullable ScannedSegmentRange next() throws IOException {
    if (offset >= segment.nextOffset()) {
      return null;
    }
    ByteBuffer header =
        nextHeader != null && couldBeAt(nextHeader, position) ? nextHeader : headerAt(position);
    nextHeader = null;
    ByteBuffer batch =
        header != null && BatchFormat.baseOffset(header) == offset
            ? batchAt(position, header)
            : null;
    if (batch == null) {
      return skipDamage();
    }
    if (batch.capacity() > batch.limit()) {
      nextHeader = batch.duplicate().clear().position(batch.limit());
    }
    var part = new ScannedSegmentRange.IntactBatch(batch, position);
    position += batch.remaining();
    offset = part.nextOffset();
    return part;
  }

  /** The header at a position, if what is there could be one. */
  @Nullable ByteBuffer headerAt(int at) throws IOException {
    if (at < 0 || segment.size() - at < BatchFormat.HEADER_BYTES) {
      return null;
    }
    ByteBuffer header = read(at, BatchFormat.HEADER_BYTES);
    return header != null && couldBeAt(header, at) ? header : null;
  }

  private boolean couldBeAt(ByteBuffer header, int at) {
    return BatchFormat.isPlausible(header, segment.size() - at)
        && BatchFormat.baseOffset(header) >= segment.baseOffset()
        && BatchFormat.nextOffset(header) <= segment.nextOffset();
  }

  private @Nullable ByteBuffer batchAt(int at, ByteBuffer header) throws IOException {
    int size = (int) BatchFormat.size(header);
    if (size > TRUSTED_BYTES && !matchesCrc(at, header)) {
      return null; // The length may be what is damaged, so it does not yet size an array.
    }
    int withNextHeader = size + BatchFormat.HEADER_BYTES;
    ByteBuffer batch = withNextHeader <= segment.size() - at ? read(at, withNextHeader) : null;
    if (batch == null) {
      batch = read(at, size); // It is the last, or the file has been cut off right after it.
    }
    return batch != null && BatchFormat.isIntact(batch.limit(size)) ? batch : null;
  }

  private @Nullable ByteBuffer read(int at, int length) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(length);
    return fill(bytes, at) ? bytes.flip() : null;
  }

  private boolean matchesCrc(int at, ByteBuffer header) throws IOException {
    CRC32C crc = BatchFormat.startCrc(header);
    ByteBuffer part = ByteBuffer.allocate(SEARCH_BYTES);
    long end = at + BatchFormat.size(header);
    for (long from = (long) at + BatchFormat.HEADER_BYTES; from < end; from += SEARCH_BYTES) {
      if (!fill(part.clear().limit((int) Math.min(SEARCH_BYTES, end - from)), from)) {
        return false;
      }
      crc.update(part.flip());
    }
    return BatchFormat.hasCrc(header, crc);
  }

  private DamagedRange skipDamage() throws IOException {
    int from = position;
    long fromOffset = offset;
    if (!findNextBatch()) {
      position = segment.size();
      offset = segment.nextOffset();
    }
    return new DamagedRange(path, from, position, fromOffset, offset);
  }

  private boolean findNextBatch() throws IOException {
    long end = Math.min(segment.size(), sizeOnDisk());
    ByteBuffer window = ByteBuffer.allocate(SEARCH_BYTES);
    for (int from = position + 1; end - from >= BatchFormat.HEADER_BYTES; ) {
      int length = (int) Math.min(SEARCH_BYTES, end - from);
      int starts = length - BatchFormat.HEADER_BYTES + 1;
      boolean readable = fill(window.clear().limit(length), from);
      for (int i = 0; readable && i < starts; i++) {
        if (couldBeAt(window.position(i), from + i)
            && BatchFormat.baseOffset(window) > offset
            && batchAt(from + i, window) != null) {
          position = from + i;
          offset = BatchFormat.baseOffset(window);
          return true;
        }
      }
      from += starts;
    }
    return false;
  }

  private long sizeOnDisk() throws IOException {
    try {
      return file.size();
    } catch (NoSuchFileException e) {
      return 0;
    }
  }

  /** A file that is short or missing is damaged; any other failure says nothing about its bytes. */
  private boolean fill(ByteBuffer bytes, long at) throws IOException {
    try {
      file.read(bytes, at);
      return true;
    } catch (EOFException | NoSuchFileException e) {
      return false;
    }
  }
}
