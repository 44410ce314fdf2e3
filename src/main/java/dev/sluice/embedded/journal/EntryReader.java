package dev.sluice.embedded.journal;

import dev.sluice.embedded.disk.DiskFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads one journal file from its start, as far as its entries are whole and in sequence. */
final class EntryReader implements Closeable {
  private static final int WINDOW_BYTES = 256 * 1024;

  private final DiskFile file;
  private final long size;
  private final long salt;
  private ByteBuffer window = ByteBuffer.allocate(0);
  private long windowPosition;
  private long position;
  private long nextSequence;
  private long syncedPosition;

  EntryReader(JournalFiles files, long firstSequence) throws IOException {
    this.file = files.open(firstSequence);
    this.size = file.size();
    this.salt = files.salt();
    this.nextSequence = firstSequence;
  }

  /** The next payload, valid until the next call, or null where the valid entries end. */
  @Nullable ByteBuffer next() throws IOException {
    if (size - position < EntryHeader.BYTES) {
      return null;
    }
    EntryHeader header = EntryHeader.read(bytesAt(position, EntryHeader.BYTES), 0, salt);
    if (header == null || header.sequence() != nextSequence) {
      return null;
    }
    if (header.syncedThrough() == nextSequence - 1) {
      syncedPosition = position;
    }
    long start = position + EntryHeader.BYTES;
    if (header.isMarker() || header.length() > size - start) {
      return null;
    }
    ByteBuffer payload = bytesAt(start, header.length());
    if (EntryHeader.crcOf(List.of(payload)) != header.payloadCrc()) {
      return null;
    }
    position = start + header.length();
    nextSequence++;
    return payload;
  }

  /** Reads on to where the valid entries end. */
  void forEachRemaining(JournalReplayReader.EntryHandler handler) throws IOException {
    for (ByteBuffer payload = next(); payload != null; payload = next()) {
      handler.accept(nextSequence - 1, payload);
    }
  }

  /** Whether a header further on says that the entry which could not be read had been synced. */
  boolean nextWasSynced() throws IOException {
    return findLater(header -> header.syncedThrough() >= nextSequence) >= 0;
  }

  /** Moves on to the next header of a later entry, and returns whether there is one. */
  boolean skipDamage() throws IOException {
    long found = findLater(header -> true);
    if (found >= 0) {
      position = found;
      nextSequence = EntryHeader.claimedSequence(bytesAt(found, EntryHeader.BYTES), 0);
    }
    return found >= 0;
  }

  /** The position of the first wanted header with a sequence above the next, or -1. */
  private long findLater(Predicate<EntryHeader> wanted) throws IOException {
    long maxSequence = nextSequence + (size - position) / EntryHeader.BYTES;
    for (long at = position; size - at >= EntryHeader.BYTES; ) {
      ByteBuffer bytes = bytesAt(at, (int) Math.min(WINDOW_BYTES, size - at));
      int starts = bytes.remaining() - EntryHeader.BYTES + 1;
      for (int start = 0; start < starts; start++) {
        long claimed = EntryHeader.claimedSequence(bytes, start);
        if (claimed > nextSequence && claimed <= maxSequence) {
          EntryHeader header = EntryHeader.read(bytes, start, salt);
          if (header != null && wanted.test(header)) {
            return at + start;
          }
        }
      }
      at += starts;
    }
    return -1;
  }

  long nextSequence() {
    return nextSequence;
  }

  /** Where the entries read so far end. */
  long position() {
    return position;
  }

  /** Everything before this position is known to have been synced. */
  long syncedPosition() {
    return syncedPosition;
  }

  @Override
  public void close() throws IOException {
    file.close();
  }

  private ByteBuffer bytesAt(long start, int length) throws IOException {
    if (start < windowPosition || start + length > windowPosition + window.limit()) {
      int bytes = (int) Math.min(Math.max(length, WINDOW_BYTES), size - start);
      if (bytes > window.capacity()) {
        window = ByteBuffer.allocate(bytes);
      }
      file.read(window.clear().limit(bytes), start);
      windowPosition = start;
    }
    return window.slice((int) (start - windowPosition), length);
  }
}
