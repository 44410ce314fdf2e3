package dev.sluice.cli.migrate;

import dev.sluice.kafka.client.CallDeadline;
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
final class MigrationTargetReader implements AutoCloseable {
  private static final Duration POLL = Duration.ofMillis(20);
  private static final Duration FETCH_TIMEOUT = Duration.ofMinutes(1);

  private final KafkaConsumer<byte[], byte[]> consumer;
  private Iterator<ConsumerRecord<byte[], byte[]>> fetched = Collections.emptyIterator();
  private long end;

  MigrationTargetReader(KafkaClients clients) {
    // A fetch that waits at the end of one partition would hold up the next.
    consumer = clients.consumer("migration", Map.of("fetch.max.wait.ms", 10));
  }

  /** Starts to read a partition from its beginning up to {@code end}. */
  void start(TopicPartition partition, long end) {
    consumer.assign(List.of(partition));
    consumer.seekToBeginning(List.of(partition));
    this.end = end;
    fetched = Collections.emptyIterator();
  }

  /** The partition's next record, or null at the end. */
  @Nullable ConsumerRecord<byte[], byte[]> next() {
    if (!fetched.hasNext() && end > 0) {
      fetch(consumer.assignment().iterator().next());
    }
    return fetched.hasNext() ? fetched.next() : null;
  }

  @Override
  public void close() {
    consumer.close(CloseOptions.timeout(Duration.ZERO));
  }

  private void fetch(TopicPartition partition) {
    CallDeadline deadline = CallDeadline.after(FETCH_TIMEOUT);
    while (!fetched.hasNext() && consumer.position(partition) < end) {
      if (deadline.hasPassed()) {
        throw new MigrationException(
            "Kafka gave no records of %s for a minute. Check the cluster, and run this again."
                .formatted(partition));
      }
      fetched = consumer.poll(POLL).iterator();
    }
  }
}
