package dev.sluice.cli.migrate;

import dev.sluice.embedded.metadata.TopicRow;
import dev.sluice.embedded.tools.OfflineDataDirectory;
import dev.sluice.embedded.tools.OfflineDataDirectory.StoredRecords;
import dev.sluice.embedded.tools.OfflineToolReport;
import dev.sluice.record.RecordIterator;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;

/**
 * The result of reading the whole data directory once. The scan fails on damage, which stops a
 * migration before it writes anything.
 *
 * @param bytes the size on disk
 * @param largestRecord in bytes, uncompressed
 * @param extents by the name of each topic
 */
record MigrationSourceSummary(
    long records, long bytes, int largestRecord, Map<String, TopicExtent> extents) {
  /**
   * The age and size of a topic's copy, which decide whether Kafka's retention would delete from
   * it.
   *
   * @param oldestTimestamp {@code Long.MAX_VALUE} for a topic without records
   * @param partitionBytes the size of its largest partition, uncompressed like the copy
   */
  record TopicExtent(long oldestTimestamp, long partitionBytes) {}

  static MigrationSourceSummary of(OfflineDataDirectory source, OfflineToolReport report)
      throws IOException {
    requireDistinctNames(source);
    long bytes = source.topics().stream().mapToLong(source::sizeBytes).sum();
    var done = new AtomicLong();
    LongConsumer onRead = read -> report.progress(done.addAndGet(read), bytes);
    long count = 0;
    int largest = 0;
    var extents = new HashMap<String, TopicExtent>();
    for (TopicRow topic : source.topics()) {
      long oldest = Long.MAX_VALUE;
      long partitionBytes = 0;
      for (int partition = 0; partition < topic.partitionCount(); partition++) {
        long copyBytes = 0;
        try (StoredRecords records = source.read(topic, partition, onRead)) {
          for (RecordIterator record = records.next(); record != null; record = records.next()) {
            count++;
            largest = Math.max(largest, record.bodyLength());
            oldest = Math.min(oldest, record.timestamp());
            copyBytes += record.bodyLength() + PartitionCopy.RECORD_OVERHEAD;
          }
        }
        partitionBytes = Math.max(partitionBytes, copyBytes);
      }
      extents.put(topic.name(), new TopicExtent(oldest, partitionBytes));
    }
    return new MigrationSourceSummary(count, bytes, largest, extents);
  }

  private static void requireDistinctNames(OfflineDataDirectory source) {
    var names = new HashMap<String, String>();
    for (TopicRow topic : source.topics()) {
      String twin = names.put(topic.name().replace('.', '_'), topic.name());
      if (twin != null) {
        throw new MigrationException(
            "Kafka cannot hold both '%s' and '%s', as it takes '.' and '_' for the same. Move one's records to another topic, and delete it."
                .formatted(twin, topic.name()));
      }
    }
  }
}
