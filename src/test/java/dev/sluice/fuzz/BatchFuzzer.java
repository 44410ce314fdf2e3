package dev.sluice.fuzz;

import dev.sluice.embedded.disk.DiskFile;
import dev.sluice.embedded.log.ScannedSegmentRange;
import dev.sluice.embedded.log.SegmentParts;
import dev.sluice.record.BatchBuilder;
import dev.sluice.record.BatchFormat;
import dev.sluice.record.CompressionCodec;
import dev.sluice.record.MalformedBytesException;
import dev.sluice.record.RecordIterator;
import dev.sluice.testkit.storage.MemoryDisk;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32C;

/**
 * The batch decoder. The input is a segment. Whatever it holds, the scanner accounts for every
 * offset once, and a batch gives records or a {@link MalformedBytesException}.
 *
 * <p>Each batch's length, offset and CRC are put right first, but for those that the bits of its
 * leader epoch, which nothing reads, say to leave.
 */
public final class BatchFuzzer {
  private static final int LENGTH = 8;
  private static final int FLAGS = 15;
  private static final int CRC = 17;
  private static final int CHECKED_FROM = 21;
  private static final int LEAVE_LENGTH = 1;
  private static final int LEAVE_OFFSET = 2;
  private static final int LEAVE_CRC = 4;
  private static final int FILE_IS_SHORT = 8;

  private BatchFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) throws IOException {
    if (input.length < BatchFormat.HEADER_BYTES) {
      return;
    }
    ByteBuffer segment = ByteBuffer.wrap(input.clone());
    long nextOffset = putRight(segment);
    DiskFile file = new MemoryDisk().openOrCreate(Path.of("/segment"));
    file.write(segment.clear(), 0);
    file.truncate((input[FLAGS] & FILE_IS_SHORT) == 0 ? input.length : input.length / 2);

    long offset = 0;
    int position = 0;
    for (ScannedSegmentRange piece : SegmentParts.of(file, input.length, nextOffset)) {
      if (piece instanceof ScannedSegmentRange.IntactBatch intact) {
        FuzzCheck.that(
            intact.position() == position && BatchFormat.baseOffset(intact.batch()) == offset,
            "a batch follows the last piece");
        position += intact.batch().remaining();
        decode(intact.batch());
      } else if (piece instanceof ScannedSegmentRange.DamagedRange damage) {
        FuzzCheck.that(
            damage.position() == position && damage.baseOffset() == offset,
            "damage follows the last piece");
        position = damage.endPosition();
      }
      FuzzCheck.that(
          piece.nextOffset() > offset && position <= input.length,
          "a piece covers offsets, within the file");
      offset = piece.nextOffset();
    }
    FuzzCheck.that(offset == nextOffset, "every offset is accounted for");
  }

  static List<byte[]> seeds() {
    var seeds = new ArrayList<byte[]>();
    byte[] body = {2, 'k', 6, 'a', 'b', 'c', 4, 2, 'h', 1, 0, 2, 'v'};
    for (CompressionCodec codec : CompressionCodec.values()) {
      var segment = new ByteArrayOutputStream();
      var batch = new BatchBuilder(0);
      for (int offset = 0; offset < 6; offset++) {
        batch.append(offset, 1_000, offset >= 3, body, 0, body.length);
        if (offset % 3 == 2) {
          segment.writeBytes(BatchFormat.compress(batch.copy(), codec).array());
          batch.startNext(0);
        }
      }
      seeds.add(segment.toByteArray());
    }
    return seeds;
  }

  /** Returns the offset at which the segment claims to end. */
  private static long putRight(ByteBuffer segment) {
    long offset = 0;
    while (segment.remaining() >= BatchFormat.HEADER_BYTES) {
      int start = segment.position();
      int flags = segment.get(start + FLAGS);
      int size =
          (int)
              Math.min(
                  segment.remaining(),
                  Math.max(BatchFormat.HEADER_BYTES, BatchFormat.size(segment)));
      if ((flags & LEAVE_LENGTH) == 0) {
        segment.putInt(start + LENGTH, size - LENGTH - Integer.BYTES);
      }
      if ((flags & LEAVE_OFFSET) == 0) {
        segment.putLong(start, offset);
      }
      if ((flags & LEAVE_CRC) == 0) {
        var crc = new CRC32C();
        crc.update(segment.slice(start + CHECKED_FROM, size - CHECKED_FROM));
        segment.putInt(start + CRC, (int) crc.getValue());
      }
      offset += Math.max(1, BatchFormat.nextOffset(segment) - BatchFormat.baseOffset(segment));
      segment.position(start + size);
    }
    return offset;
  }

  private static void decode(ByteBuffer stored) {
    try {
      ByteBuffer batch = BatchFormat.decompress(stored);
      int count = 0;
      long previous = BatchFormat.baseOffset(batch) - 1;
      for (var record = new RecordIterator(List.of(batch), 0, Long.MAX_VALUE);
          record.next();
          count++) {
        FuzzCheck.that(
            record.offset() > previous && record.offset() < BatchFormat.nextOffset(batch),
            "offsets rise within the batch");
        previous = record.offset();
        checkRange(record, record.keyStart(), record.keyLength());
        checkRange(record, record.valueStart(), record.valueLength());
        while (record.nextHeader()) {
          checkRange(record, record.headerKeyStart(), record.headerKeyLength());
          checkRange(record, record.headerValueStart(), record.headerValueLength());
        }
      }
      FuzzCheck.that(
          count == BatchFormat.recordCount(batch), "a batch has as many records as it says");
    } catch (MalformedBytesException expected) {
      // A reader turns this into corrupt-data.
    }
  }

  private static void checkRange(RecordIterator record, int start, int length) {
    FuzzCheck.that(
        length >= -1
            && start >= record.bodyStart()
            && (long) start + length <= record.bodyStart() + record.bodyLength(),
        "a field lies within its record");
  }
}
