package dev.sluice.engine;

import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/** Where the records of one write went: entry <i>i</i> describes record <i>i</i>. */
@SuppressWarnings("ArrayRecordComponent") // They are never compared.
public record WrittenOffsets(int count, IntUnaryOperator partitions, long[] offsets) {
  /** For a write without records, or one that is confirmed before they have offsets. */
  public static final WrittenOffsets NONE =
      new WrittenOffsets(0, IntUnaryOperator.identity(), new long[0]);

  public int partition(int index) {
    return partitions.applyAsInt(index);
  }

  public long offset(int index) {
    return offsets[index];
  }

  /** What a failed write says of one record. The offset is null unless it was confirmed. */
  public record RecordResult(int partition, @Nullable Long offset) {}
}
