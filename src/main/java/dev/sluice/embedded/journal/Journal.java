package dev.sluice.embedded.journal;

import dev.sluice.embedded.disk.DiskFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * Appends to the journal. One thread at a time uses it, in rounds: {@link #append} each entry,
 * {@link #flush}, {@link #sync}. After any failure it must not be used again.
 */
public final class Journal implements Closeable {
  private static final int BUFFER_BYTES = 1 << 20;

  /** A round smaller than this that reaches the end of the file fills more of it with zeros. */
  private static final int SMALL_ROUND_BYTES = 32 * 1024;

  private static final ByteBuffer ZEROS = ByteBuffer.allocateDirect(8 * SMALL_ROUND_BYTES);

  private final JournalFiles files;
  private final ByteBuffer buffer = ByteBuffer.allocateDirect(BUFFER_BYTES);
  private DiskFile file;
  private long fileSize;
  private long position;
  private long syncedPosition;
  private long lastSequence;
  private long syncedThrough;

  Journal(JournalFiles files, DiskFile file, long position, long lastSequence) {
    this.files = files;
    this.file = file;
    this.fileSize = position;
    this.position = position;
    this.syncedPosition = position;
    this.lastSequence = lastSequence;
    this.syncedThrough = lastSequence;
  }

  /** Adds an entry whose payload is these parts in a row, and returns its sequence. */
  public long append(List<ByteBuffer> parts) throws IOException {
    int length = 0;
    for (ByteBuffer part : parts) {
      length = Math.addExact(length, part.remaining());
    }
    var header = new EntryHeader(length, ++lastSequence, syncedThrough, EntryHeader.crcOf(parts));
    put(header.encode(files.salt()));
    for (ByteBuffer part : parts) {
      put(part);
    }
    return lastSequence;
  }

  /** Hands what was appended to the operating system. It then survives the end of this process. */
  public void flush() throws IOException {
    int bytes = buffer.flip().remaining();
    file.write(buffer, position);
    buffer.clear();
    position += bytes;
  }

  /** Makes what was flushed durable. */
  public void sync() throws IOException {
    fileSize = Math.max(fileSize, position);
    if (fileSize - position < EntryHeader.BYTES && position - syncedPosition < SMALL_ROUND_BYTES) {
      file.write(ZEROS.duplicate(), fileSize); // The next syncs then have no new size to record.
      fileSize += ZEROS.capacity();
    }
    file.sync();
    syncedThrough = lastSequence;
    syncedPosition = position;
    file.write(EntryHeader.marker(syncedThrough).encode(files.salt()), position);
  }

  /** Between rounds, starts a new file, unless the current one has no entry. */
  public void roll() throws IOException {
    if (position > 0) {
      file.close();
      file = files.begin(lastSequence + 1);
      fileSize = file.size();
      position = 0;
      syncedPosition = 0;
    }
  }

  public long lastSequence() {
    return lastSequence;
  }

  /** The size of the entries since the last {@link #roll}. */
  public long bytesInFile() {
    return position;
  }

  @Override
  public void close() throws IOException {
    file.close();
  }

  private void put(ByteBuffer part) throws IOException {
    for (int at = part.position(); at < part.limit(); ) {
      if (!buffer.hasRemaining()) {
        flush();
      }
      int bytes = Math.min(buffer.remaining(), part.limit() - at);
      buffer.put(buffer.position(), part, at, bytes).position(buffer.position() + bytes);
      at += bytes;
    }
  }
}
