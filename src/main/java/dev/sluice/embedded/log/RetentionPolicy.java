package dev.sluice.embedded.log;

import dev.sluice.engine.TopicConfig;
import dev.sluice.engine.TopicSetting;
import java.util.List;

/**
 * Decides how much of a log its topic's retention settings delete. Like Kafka, it goes by whole
 * segments. A segment's age counts from the later of timestamp and arrival, so records sent with
 * old timestamps are not deleted at once.
 */
final class RetentionPolicy {
  private RetentionPolicy() {}

  /** The offset before which nothing has to be kept. */
  static long keepFrom(
      List<SegmentSummary> segments,
      TopicConfig config,
      long now,
      long logStartOffset,
      long highWatermark) {
    long maxAgeMs = config.number(TopicSetting.RETENTION_MS);
    long maxBytes = config.number(TopicSetting.RETENTION_BYTES);
    long bytesLeft = segments.stream().mapToLong(SegmentSummary::size).sum();
    long keepFrom = logStartOffset;
    for (SegmentSummary segment : segments) {
      bytesLeft -= segment.size();
      if (segment.nextOffset() <= logStartOffset) {
        continue;
      }
      long newest = Math.max(segment.maxTimestamp(), segment.lastAppendTime());
      boolean tooOld = maxAgeMs >= 0 && now - newest > maxAgeMs;
      boolean tooMuch = maxBytes >= 0 && bytesLeft >= maxBytes;
      if (!config.deletes() || !(tooOld || tooMuch) || segment.nextOffset() > highWatermark) {
        break;
      }
      keepFrom = segment.nextOffset();
    }
    return keepFrom;
  }
}
