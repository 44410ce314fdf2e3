package dev.sluice.embedded.log;

import dev.sluice.embedded.disk.DiskFile;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;

/**
 * A file of fixed-size entries with rising keys: a key of 4 or 8 bytes, then a value of 4. New
 * entries wait in a small buffer, and lookups read the file, so memory does not grow with the log.
 * Guarded by its segment's lock.
 */
final class IndexFile implements Closeable {
  private static final int MAX_WAITING_ENTRIES = 256;
  private static final int CHECK_ENTRIES = 4096;
  private static final long CHECKSUM_MULTIPLIER = 0x9e3779b97f4a7c15L;

  private static final ByteBuffer NONE_WAITING = ByteBuffer.allocate(0);

  private final DiskFile file;
  private final int keyBytes;
  private final int entryBytes;
  private ByteBuffer waiting = NONE_WAITING;
  private int written;
  private long checksum;

  /** Whether the file is known to exist, and to end with the entries that were written. */
  private boolean trimmed;

  record IndexEntry(long key, int value) {}

  IndexFile(DiskFile file, int keyBytes, int entries, long checksum) {
    this.file = file;
    this.keyBytes = keyBytes;
    this.entryBytes = keyBytes + Integer.BYTES;
    this.written = entries;
    this.checksum = checksum;
  }

  int entries() {
    return written + waiting.position() / entryBytes;
  }

  long checksum() {
    return checksum;
  }

  void add(long key, int value) throws IOException {
    if (waiting.position() == MAX_WAITING_ENTRIES * entryBytes) {
      flush();
    }
    if (!waiting.hasRemaining()) {
      waiting =
          ByteBuffer.allocate(Math.max(entryBytes, 2 * waiting.capacity()))
              .put(waiting.duplicate().flip());
    }
    (keyBytes == Long.BYTES ? waiting.putLong(key) : waiting.putInt((int) key)).putInt(value);
    checksum = mix(checksum, new IndexEntry(key, value));
  }

  IndexEntry get(int index) throws IOException {
    if (index >= written) {
      return entryAt(waiting, index - written);
    }
    ByteBuffer bytes = ByteBuffer.allocate(entryBytes);
    file.read(bytes, (long) index * entryBytes);
    return entryAt(bytes, 0);
  }

  /** How many entries have a key below this one. */
  int countBelow(long key) throws IOException {
    int low = 0;
    int high = entries();
    if (high > 0 && get(high - 1).key() < key) {
      return high; // Most reads are near the end.
    }
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (get(middle).key() < key) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  /** Whether the file holds the entries that were added to it. */
  boolean isIntact() throws IOException {
    long found = 0;
    try {
      for (int first = 0; first < written; first += CHECK_ENTRIES) {
        int count = Math.min(CHECK_ENTRIES, written - first);
        ByteBuffer bytes = ByteBuffer.allocate(count * entryBytes);
        file.read(bytes, (long) first * entryBytes);
        found = mix(found, bytes, count);
      }
    } catch (NoSuchFileException | EOFException e) {
      return false;
    }
    return mix(found, waiting, entries() - written) == checksum;
  }

  /** Writes the waiting entries. The file then exists, and is no longer than they are. */
  void flush() throws IOException {
    int entries = entries();
    if (entries > written) {
      file.write(waiting.duplicate().flip(), (long) written * entryBytes);
    }
    if (!trimmed) {
      file.truncate((long) entries * entryBytes);
      trimmed = true;
    }
    written = entries;
    waiting = NONE_WAITING;
  }

  void clear() {
    written = 0;
    trimmed = false;
    checksum = 0;
    waiting = NONE_WAITING;
  }

  @Override
  public void close() throws IOException {
    file.close();
  }

  private IndexEntry entryAt(ByteBuffer bytes, int index) {
    int at = index * entryBytes;
    return new IndexEntry(
        keyBytes == Long.BYTES ? bytes.getLong(at) : bytes.getInt(at), bytes.getInt(at + keyBytes));
  }

  private long mix(long checksum, ByteBuffer bytes, int count) {
    long mixed = checksum;
    for (int i = 0; i < count; i++) {
      mixed = mix(mixed, entryAt(bytes, i));
    }
    return mixed;
  }

  /** Unlike the JDK's CRCs, this can go on from a stored value. */
  private static long mix(long checksum, IndexEntry entry) {
    long mixed = Long.rotateLeft((checksum + entry.key() + 1) * CHECKSUM_MULTIPLIER, 31);
    return Long.rotateLeft((mixed + entry.value()) * CHECKSUM_MULTIPLIER, 31);
  }
}
