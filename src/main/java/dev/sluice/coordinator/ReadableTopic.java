package dev.sluice.coordinator;

import dev.sluice.engine.Place;
import dev.sluice.engine.Reads;
import dev.sluice.engine.Slice;
import dev.sluice.group.Logs;

/** A topic as a group sees it, and the reads that its consumers need. */
public interface ReadableTopic extends Logs.TopicLog {
  /**
   * Reads from an offset below the high watermark. It may block. If it refuses because retention
   * has passed the offset, {@link #logStartOffset} shows that from then on.
   *
   * @param atLeastOne whether the first record may exceed {@code maxBytes}
   */
  Slice read(int partition, long fromOffset, int maxRecords, long maxBytes, boolean atLeastOne);

  /** It may block. */
  long offsetOf(int partition, Place place);

  /** Calls back whenever {@link #highWatermark} has risen. Nothing here blocks. */
  Reads.Watch watch(int partition, Runnable onGrowth);
}
