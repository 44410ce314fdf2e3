package dev.sluice.log;

import dev.sluice.record.Batch;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/** A stretch of a segment: a batch, or what lies between two. It covers half-open ranges. */
public sealed interface Piece {
  long nextOffset();

  /** A batch that passed its checks, as stored. */
  record Intact(ByteBuffer batch, int position) implements Piece {
    @Override
    public long nextOffset() {
      return Batch.nextOffset(batch);
    }

    /** For a batch that matches its CRC, and whose records still break the format. */
    Damaged asDamaged(Path file) {
      return new Damaged(
          file, position, position + batch.remaining(), Batch.baseOffset(batch), nextOffset());
    }
  }

  /** Bytes that should hold these offsets, and do not. */
  record Damaged(Path file, int position, int endPosition, long baseOffset, long nextOffset)
      implements Piece {
    public String describe() {
      return "Offsets %s to %s cannot be read: %s is damaged from byte %s."
          .formatted(baseOffset, nextOffset - 1, file, position);
    }
  }
}
