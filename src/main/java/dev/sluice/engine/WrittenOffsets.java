package dev.sluice.engine;

import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/** Where the records of one write went: entry <i>i</i> describes record <i>i</i>. */
public final class WrittenOffsets {
  /** For a write without records, or one that is confirmed before they have offsets. */
  public static final WrittenOffsets NONE =
      new WrittenOffsets(0, IntUnaryOperator.identity(), new long[0]);

  private final int count;
  private final IntUnaryOperator partitions;
  private final long[] offsets;

  public WrittenOffsets(int count, IntUnaryOperator partitions, long[] offsets) {
    this.count = count;
    this.partitions = partitions;
    this.offsets = offsets;
  }

  public int count() {
    return count;
  }

  public int partition(int index) {
    return partitions.applyAsInt(index);
  }

  public long offset(int index) {
    return offsets[index];
  }

  /** What a failed write says of one record. The offset is null unless it was confirmed. */
  public record RecordResult(int partition, @Nullable Long offset) {}
}
