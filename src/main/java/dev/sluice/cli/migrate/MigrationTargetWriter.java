package dev.sluice.cli.migrate;

import static java.util.Map.entry;

import dev.sluice.kafka.client.KafkaClients;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** Writes records in transactions of a bounded size. Closing it commits nothing. */
final class MigrationTargetWriter implements AutoCloseable {
  private static final int TRANSACTION_BYTES = 8 << 20;
  private static final int BATCH_BYTES = 256 << 10;
  private static final int TIMEOUT_MS = 60_000;

  /** More than Kafka puts around a record that is alone in its batch. */
  private static final int FRAMING_BYTES = 1024;

  private final KafkaProducer<byte[], byte[]> producer;

  /** Null outside a transaction. */
  private @Nullable Future<?> lastSent;

  private long uncommittedBytes;

  /** Fences any earlier run, and waits until its last transaction is committed or aborted. */
  MigrationTargetWriter(KafkaClients clients, int largestRecord) {
    int largestBatch = largestBatch(largestRecord);
    producer =
        clients.producer(
            "migration",
            Map.ofEntries(
                entry("transactional.id", clients.options().namespace() + ":migration"),
                entry("transaction.timeout.ms", 2 * TIMEOUT_MS),
                entry("delivery.timeout.ms", TIMEOUT_MS),
                entry("max.block.ms", TIMEOUT_MS),
                entry("batch.size", BATCH_BYTES),
                entry("linger.ms", 20),
                entry("max.request.size", largestBatch),
                entry("buffer.memory", 2L * TRANSACTION_BYTES + largestBatch)));
    try {
      producer.initTransactions();
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  /**
   * The batch size that a topic must accept. It has room to spare, since compression can enlarge a
   * batch.
   */
  static int largestBatch(int largestRecord) {
    int plain = Math.max(largestRecord, BATCH_BYTES) + FRAMING_BYTES;
    return plain + plain / 4;
  }

  void send(ProducerRecord<byte[], byte[]> record, int bytes) {
    if (lastSent == null) {
      producer.beginTransaction();
    }
    lastSent = producer.send(record);
    uncommittedBytes += bytes;
    if (uncommittedBytes >= TRANSACTION_BYTES) {
      commit();
    }
  }

  void commit() {
    if (lastSent != null) {
      KafkaClients.commit(producer, lastSent, Duration.ofMillis(TIMEOUT_MS));
      lastSent = null;
      uncommittedBytes = 0;
    }
  }

  @Override
  public void close() {
    producer.close(Duration.ZERO);
  }
}
