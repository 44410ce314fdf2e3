package dev.sluice.embedded.journal;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * The header before each entry's payload.
 *
 * <pre>
 *  0 CRC-32C of the salt and bytes 4-27   4
 *  4 payload length, or -1 for a marker   4
 *  8 sequence, counted from 1             8
 * 16 the last sequence known to be synced 8
 * 24 CRC-32C of the payload               4
 * </pre>
 *
 * A <em>marker</em> is a header alone. It follows each sync to record how far that got, and the
 * next entry overwrites it. The salt is a secret of the data directory, so that a user's bytes
 * cannot pass for a header.
 */
record EntryHeader(int length, long sequence, long syncedThrough, int payloadCrc) {
  private static final int LENGTH = Integer.BYTES;
  private static final int SEQUENCE = LENGTH + Integer.BYTES;
  private static final int SYNCED_THROUGH = SEQUENCE + Long.BYTES;
  private static final int PAYLOAD_CRC = SYNCED_THROUGH + Long.BYTES;
  static final int BYTES = PAYLOAD_CRC + Integer.BYTES;

  static EntryHeader marker(long syncedThrough) {
    return new EntryHeader(-1, syncedThrough + 1, syncedThrough, 0);
  }

  /** The sequence of a header that may be there: a cheap test before {@link #read}. */
  static long claimedSequence(ByteBuffer bytes, int start) {
    return bytes.getLong(start + SEQUENCE);
  }

  static @Nullable EntryHeader read(ByteBuffer bytes, int start, long salt) {
    if (bytes.getInt(start) != crcOf(bytes, start, salt)) {
      return null;
    }
    return new EntryHeader(
        bytes.getInt(start + LENGTH),
        bytes.getLong(start + SEQUENCE),
        bytes.getLong(start + SYNCED_THROUGH),
        bytes.getInt(start + PAYLOAD_CRC));
  }

  static int crcOf(List<ByteBuffer> parts) {
    var crc = new CRC32C();
    parts.forEach(part -> crc.update(part.duplicate()));
    return (int) crc.getValue();
  }

  boolean isMarker() {
    return length < 0;
  }

  ByteBuffer encode(long salt) {
    ByteBuffer bytes =
        ByteBuffer.allocate(BYTES)
            .putInt(LENGTH, length)
            .putLong(SEQUENCE, sequence)
            .putLong(SYNCED_THROUGH, syncedThrough)
            .putInt(PAYLOAD_CRC, payloadCrc);
    return bytes.putInt(0, crcOf(bytes, 0, salt));
  }

  private static int crcOf(ByteBuffer bytes, int start, long salt) {
    ByteBuffer salted = ByteBuffer.allocate(Long.BYTES).putLong(0, salt);
    return crcOf(List.of(salted, bytes.slice(start + LENGTH, BYTES - LENGTH)));
  }
}
