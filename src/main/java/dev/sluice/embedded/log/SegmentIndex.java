package dev.sluice.embedded.log;

import dev.sluice.embedded.disk.DiskFile;
import dev.sluice.embedded.log.SegmentState.IndexState;
import dev.sluice.record.BatchFormat;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * A segment's two sparse indexes, in Kafka's layout. Offsets are relative to the segment's base.
 *
 * <pre>
 * .index      a batch's last offset 4 | the batch's position 4
 * .timeindex  the largest timestamp so far 8 | the last offset of the batch that has it 4
 * </pre>
 *
 * They are never synced: one that does not match its checksum is rebuilt. Guarded by the segment's
 * lock.
 */
final class SegmentIndex implements Closeable {
  private final long baseOffset;
  private final int interval;
  private final IndexFile offsets;
  private final IndexFile times;
  private int lastPosition;
  private long lastTimestamp;
  private long maxTimestamp;
  private int maxTimestampOffset;

  /**
   * The batch at this position ends before this offset. The last entry has the next beyond any
   * file.
   */
  record IndexedBatch(int position, long nextOffset, int nextEntryPosition) {}

  SegmentIndex(DiskFile offsetFile, DiskFile timeFile, SegmentState segment) {
    IndexState state = segment.index();
    baseOffset = segment.baseOffset();
    interval = segment.indexInterval();
    offsets =
        new IndexFile(offsetFile, Integer.BYTES, state.offsetEntries(), state.offsetChecksum());
    times = new IndexFile(timeFile, Long.BYTES, state.timeEntries(), state.timeChecksum());
    continueFrom(state);
  }

  /** Takes note of every batch, in order, and keeps an entry for some. */
  void add(ByteBuffer batch, int position) throws IOException {
    int lastOffset = Math.toIntExact(BatchFormat.nextOffset(batch) - 1 - baseOffset);
    if (BatchFormat.maxTimestamp(batch) > maxTimestamp) {
      maxTimestamp = BatchFormat.maxTimestamp(batch);
      maxTimestampOffset = lastOffset;
    }
    if (position - lastPosition > interval) {
      offsets.add(lastOffset, position);
      lastPosition = position;
      if (maxTimestamp > lastTimestamp) {
        times.add(maxTimestamp, maxTimestampOffset);
        lastTimestamp = maxTimestamp;
      }
    }
  }

  /**
   * Ends the time index at a damaged range, whose timestamps are unknown, so that no search by time
   * can skip it.
   */
  void skipUnread(long segmentMaxTimestamp) {
    maxTimestamp = segmentMaxTimestamp;
    lastTimestamp = segmentMaxTimestamp;
  }

  IndexState state() {
    return new IndexState(
        offsets.entries(),
        offsets.checksum(),
        times.entries(),
        times.checksum(),
        lastPosition,
        lastTimestamp,
        maxTimestamp,
        maxTimestampOffset);
  }

  /** The number of the first entry that ends after the offset, or else of the last; -1 if none. */
  int entryFor(long offset) throws IOException {
    return Math.min(offsets.countBelow(offset - baseOffset), offsets.entries() - 1);
  }

  IndexedBatch entry(int number) throws IOException {
    IndexFile.IndexEntry entry = offsets.get(number);
    int next = number + 1 < offsets.entries() ? offsets.get(number + 1).value() : Integer.MAX_VALUE;
    return new IndexedBatch(entry.value(), baseOffset + entry.key() + 1, next);
  }

  /** An offset before which every timestamp is below this one. */
  long offsetBefore(long timestamp) throws IOException {
    int below = times.countBelow(timestamp);
    return below == 0 ? baseOffset : baseOffset + times.get(below - 1).value() + 1;
  }

  boolean isIntact() throws IOException {
    return offsets.isIntact() && times.isIntact();
  }

  void flush() throws IOException {
    offsets.flush();
    times.flush();
  }

  void clear() {
    offsets.clear();
    times.clear();
    continueFrom(IndexState.EMPTY);
  }

  @Override
  public void close() throws IOException {
    try (offsets) {
      times.close();
    }
  }

  private void continueFrom(IndexState state) {
    lastPosition = state.lastPosition();
    lastTimestamp = state.lastTimestamp();
    maxTimestamp = state.maxTimestamp();
    maxTimestampOffset = state.maxTimestampOffset();
  }
}
