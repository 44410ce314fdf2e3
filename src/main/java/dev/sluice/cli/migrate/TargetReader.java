package dev.sluice.cli.migrate;

import dev.sluice.kafka.client.KafkaClients;
import java.time.Duration;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Reads the committed records of the cluster's partitions, one partition at a time. */
final class TargetReader implements AutoCloseable {
  private static final Duration POLL = Duration.ofMillis(20);
  private static final Duration FETCH_TIMEOUT = Duration.ofMinutes(1);

  private final KafkaConsumer<byte[], byte[]> consumer;

  TargetReader(KafkaClients clients) {
    // A fetch that waits at the end of one partition would hold up the next.
    consumer = clients.consumer("migration", Map.of("fetch.max.wait.ms", 10));
  }

  /**
   * Starts to read a partition from its beginning up to {@code end}. Any earlier result becomes
   * unusable.
   */
  PartitionRecords read(TopicPartition partition, long end) {
    consumer.assign(List.of(partition));
    consumer.seekToBeginning(List.of(partition));
    return new PartitionRecords(partition, end);
  }

  @Override
  public void close() {
    consumer.close(CloseOptions.timeout(Duration.ZERO));
  }

  final class PartitionRecords {
    private final TopicPartition partition;
    private final long end;
    private Iterator<ConsumerRecord<byte[], byte[]>> fetched = Collections.emptyIterator();

    private PartitionRecords(TopicPartition partition, long end) {
      this.partition = partition;
      this.end = end;
    }

    /** The next record, or null at the end. */
    @Nullable ConsumerRecord<byte[], byte[]> next() {
      if (!fetched.hasNext()) {
        fetch();
      }
      return fetched.hasNext() ? fetched.next() : null;
    }

    private void fetch() {
      long deadline = System.nanoTime() + FETCH_TIMEOUT.toNanos();
      while (!fetched.hasNext() && end > 0 && consumer.position(partition) < end) {
        if (System.nanoTime() - deadline > 0) {
          throw new MigrationException(
              "Kafka gave no records of %s for a minute. Check the cluster, and run this again."
                  .formatted(partition));
        }
        fetched = consumer.poll(POLL).iterator();
      }
    }
  }
}
