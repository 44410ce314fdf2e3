package dev.sluice.embedded.log;

import java.nio.ByteBuffer;
import java.util.List;

/**
 * What is known of a segment without reading it. A checkpoint stores this, so start-up reads no
 * segment. Encoded as its components in order, big-endian.
 *
 * @param firstAppendTime when its first record arrived, from which {@code segment.ms} counts
 * @param maxTimestamp -1 if it has no record
 * @param generation how often it has been rewritten
 * @param indexInterval the setting when it began, so that a rebuilt index equals the lost one
 * @param lastAppendTime when its newest record arrived. Rows of format 1 end before this field, and
 *     {@code firstAppendTime}, which is no later, stands in for it
 */
public record SegmentState(
    long baseOffset,
    long nextOffset,
    int size,
    long firstAppendTime,
    long maxTimestamp,
    int generation,
    int indexInterval,
    IndexState index,
    long lastAppendTime) {

  private static final int BYTES = 9 * Long.BYTES + 7 * Integer.BYTES;
  private static final int FIRST_APPEND_TIME_AT = 2 * Long.BYTES + Integer.BYTES;

  /**
   * Where a segment's two indexes stand. The checksums tell whether the files still match.
   *
   * @param lastPosition the position in the last entry of the offset index
   * @param lastTimestamp the timestamp in the last entry of the time index
   * @param maxTimestamp the largest timestamp so far
   * @param maxTimestampOffset the last offset, relative to the base, of the first batch that has it
   */
  public record IndexState(
      int offsetEntries,
      long offsetChecksum,
      int timeEntries,
      long timeChecksum,
      int lastPosition,
      long lastTimestamp,
      long maxTimestamp,
      int maxTimestampOffset) {
    static final IndexState EMPTY = new IndexState(0, 0, 0, 0, 0, -1, -1, 0);
  }

  static SegmentState empty(long baseOffset, int generation, int indexInterval) {
    return new SegmentState(
        baseOffset, baseOffset, 0, 0, -1, generation, indexInterval, IndexState.EMPTY, 0);
  }

  public static SegmentState decode(byte[] encoded) {
    ByteBuffer in = ByteBuffer.wrap(encoded);
    return new SegmentState(
        in.getLong(),
        in.getLong(),
        in.getInt(),
        in.getLong(),
        in.getLong(),
        in.getInt(),
        in.getInt(),
        new IndexState(
            in.getInt(),
            in.getLong(),
            in.getInt(),
            in.getLong(),
            in.getInt(),
            in.getLong(),
            in.getLong(),
            in.getInt()),
        in.hasRemaining() ? in.getLong() : in.getLong(FIRST_APPEND_TIME_AT));
  }

  public byte[] encode() {
    return ByteBuffer.allocate(BYTES)
        .putLong(baseOffset)
        .putLong(nextOffset)
        .putInt(size)
        .putLong(firstAppendTime)
        .putLong(maxTimestamp)
        .putInt(generation)
        .putInt(indexInterval)
        .putInt(index.offsetEntries())
        .putLong(index.offsetChecksum())
        .putInt(index.timeEntries())
        .putLong(index.timeChecksum())
        .putInt(index.lastPosition())
        .putLong(index.lastTimestamp())
        .putLong(index.maxTimestamp())
        .putInt(index.maxTimestampOffset())
        .putLong(lastAppendTime)
        .array();
  }

  /** The sizes of the segment's files, in the order of {@link SegmentFileName#of}. */
  public List<Long> fileSizes() {
    return List.of(
        (long) size,
        (long) index.offsetEntries() * (Integer.BYTES + Integer.BYTES),
        (long) index.timeEntries() * (Long.BYTES + Integer.BYTES));
  }

  /** The state after one more batch. */
  SegmentState plus(
      long end, int bytes, long newest, long firstArrival, long lastArrival, IndexState indexed) {
    return new SegmentState(
        baseOffset,
        end,
        Math.addExact(size, bytes),
        size == 0 ? firstArrival : firstAppendTime,
        Math.max(maxTimestamp, newest),
        generation,
        indexInterval,
        indexed,
        Math.max(lastAppendTime, lastArrival));
  }
}
