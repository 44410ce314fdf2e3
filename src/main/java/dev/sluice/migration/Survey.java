package dev.sluice.migration;

import dev.sluice.embedded.storage.Report;
import dev.sluice.embedded.storage.StoppedDirectory;
import dev.sluice.embedded.storage.StoredRecords;
import dev.sluice.record.RecordCursor;
import dev.sluice.store.TopicRow;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;

/**
 * What reading all of the source finds. Damage stops it, and so stops a migration before its first
 * write.
 *
 * @param bytes the size on disk
 * @param largestRecord in bytes, uncompressed
 * @param oldestTimestamps by the name of each topic that has records
 */
record Survey(long records, long bytes, int largestRecord, Map<String, Long> oldestTimestamps) {
  static Survey of(StoppedDirectory source, Report report) throws IOException {
    requireDistinctNames(source);
    long bytes = source.topics().stream().mapToLong(source::sizeBytes).sum();
    var done = new AtomicLong();
    LongConsumer onRead = read -> report.progress(done.addAndGet(read), bytes);
    long count = 0;
    int largest = 0;
    var oldest = new HashMap<String, Long>();
    for (TopicRow topic : source.topics()) {
      for (int partition = 0; partition < topic.partitionCount(); partition++) {
        try (StoredRecords records = source.read(topic, partition, onRead)) {
          for (RecordCursor record = records.next(); record != null; record = records.next()) {
            count++;
            largest = Math.max(largest, record.bodyLength());
            oldest.merge(topic.name(), record.timestamp(), Math::min);
          }
        }
      }
    }
    return new Survey(count, bytes, largest, oldest);
  }

  private static void requireDistinctNames(StoppedDirectory source) {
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
