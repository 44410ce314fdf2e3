package dev.sluice.embedded.log;

import dev.sluice.record.BatchFormat;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/**
 * What a scan of a segment finds next: an intact batch, or the damaged bytes up to the next one.
 * Ranges are half-open.
 */
public sealed interface ScannedSegmentRange {
  long nextOffset();

  /** A batch that passed its checks, as stored. */
  record IntactBatch(ByteBuffer batch, int position) implements ScannedSegmentRange {
    @Override
    public long nextOffset() {
      return BatchFormat.nextOffset(batch);
    }

    /** For a batch that matches its CRC, and whose records still break the format. */
    DamagedRange asDamaged(Path file) {
      return new DamagedRange(
          file,
          position,
          position + batch.remaining(),
          BatchFormat.baseOffset(batch),
          nextOffset());
    }
  }

  /** Bytes that should hold these offsets, and do not. */
  record DamagedRange(Path file, int position, int endPosition, long baseOffset, long nextOffset)
      implements ScannedSegmentRange {
    public String describe() {
      return "Offsets %s to %s cannot be read: %s is damaged from byte %s."
          .formatted(baseOffset, nextOffset - 1, file, position);
    }
  }
}
