package dev.sluice.engine;

import java.util.function.IntUnaryOperator;

/** Where the records of one write went: entry <i>i</i> describes record <i>i</i>. */
public final class Written {
  private final int count;
  private final IntUnaryOperator partitions;
  private final long[] offsets;

  public Written(int count, IntUnaryOperator partitions, long[] offsets) {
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
}
