package dev.sluice.coordinator;

import dev.sluice.coordinator.machine.TopicLookup;
import dev.sluice.engine.OffsetQuery;
import dev.sluice.engine.Reads;
import dev.sluice.engine.RecordSlice;

/** A topic as a group sees it, and the reads that its consumers need. */
public interface ReadableTopic extends TopicLookup.TopicLog {
  /**
   * Reads from an offset below the high watermark. It may block. If it refuses because retention
   * has passed the offset, {@link #logStartOffset} shows that from then on.
   *
   * @param atLeastOne whether the first record may exceed {@code maxBytes}
   */
  RecordSlice read(
      int partition, long fromOffset, int maxRecords, long maxBytes, boolean atLeastOne);

  /** It may block. */
  long offsetOf(int partition, OffsetQuery place);

  /** Calls back whenever {@link #highWatermark} has risen. Nothing here blocks. */
  Reads.Watch watch(int partition, Runnable onGrowth);
}
