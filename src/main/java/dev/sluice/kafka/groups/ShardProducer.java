package dev.sluice.kafka.groups;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.SluiceException;
import dev.sluice.kafka.client.KafkaClients;
import dev.sluice.kafka.client.KafkaFailures;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InvalidPidMappingException;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A shard's transactional producer. Used by one thread at a time; any refusal is final.
 *
 * <p>A broker that has aborted a transaction by itself can answer that it is in an invalid state,
 * and one that has seen none for {@code transactional.id.expiration.ms} no longer knows the client.
 * Such a transaction is sent once more through a new client. Each record sets a row, so it does no
 * harm if the first one was committed after all.
 */
final class ShardProducer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ShardProducer.class);

  private final Supplier<Producer<byte[], byte[]>> newClient;
  private Producer<byte[], byte[]> producer;

  ShardProducer(Supplier<Producer<byte[], byte[]>> newClient) {
    this.newClient = newClient;
    producer = newClient.get();
  }

  static ShardProducer of(KafkaClients clients, String transactionalId) {
    Map<String, Object> config =
        Map.of(
            "transactional.id",
            transactionalId,
            "linger.ms",
            0, // No other write can join a batch.
            "max.block.ms",
            KafkaClients.CALL_TIMEOUT.toMillis(),
            "metadata.max.idle.ms",
            Duration.ofHours(1).toMillis());
    return new ShardProducer(() -> clients.producer("groups", config));
  }

  /** Fences the former owner, ends its transaction, and returns the offset of the claim. */
  long claim(ProducerRecord<byte[], byte[]> claim) {
    try {
      producer.initTransactions();
      return KafkaFailures.await(commitOrRepeat(List.of(claim), () -> {}).get(0)).offset();
    } catch (KafkaException e) {
      throw refusalFor(e);
    }
  }

  /**
   * Writes all of the records or none. After a refusal nobody knows which.
   *
   * @param requireOwner throws if any replica has claimed the shard since this one did
   */
  void write(Collection<ProducerRecord<byte[], byte[]>> records, Runnable requireOwner) {
    try {
      commitOrRepeat(records, requireOwner);
    } catch (KafkaException e) {
      throw refusalFor(e);
    }
  }

  @Override
  public void close() {
    producer.close(Duration.ZERO);
  }

  private List<Future<RecordMetadata>> commitOrRepeat(
      Collection<ProducerRecord<byte[], byte[]>> records, Runnable requireOwner) {
    try {
      return commit(records);
    } catch (KafkaException e) {
      if (!KafkaFailures.is(e, InvalidTxnStateException.class, InvalidPidMappingException.class)) {
        throw e;
      }
      LOG.info(
          "Kafka dropped a transaction of consumer groups. It is sent again. {}", e.toString());
    }
    requireOwner.run(); // The new client would fence a successor.
    close();
    producer = newClient.get();
    producer.initTransactions();
    requireOwner.run(); // One that came in between may have written. A later one fences us.
    return commit(records);
  }

  private List<Future<RecordMetadata>> commit(Collection<ProducerRecord<byte[], byte[]>> records) {
    producer.beginTransaction();
    List<Future<RecordMetadata>> sent = records.stream().map(producer::send).toList();
    Future<?> last = sent.isEmpty() ? completedFuture(null) : sent.get(sent.size() - 1);
    KafkaClients.commit(producer, last, KafkaClients.CALL_TIMEOUT);
    return sent;
  }

  /**
   * If Kafka objects to the topic or a record, they are Sluice's own, so the HTTP client gets no
   * 4xx for it.
   */
  private static SluiceException refusalFor(KafkaException failure) {
    if (KafkaFailures.is(
        failure, ProducerFencedException.class, InvalidProducerEpochException.class)) {
      return GroupShard.moved();
    }
    SluiceException refusal = KafkaFailures.of(failure);
    LOG.warn("Cannot store consumer groups: {}", refusal.detail());
    return refusal.code().retriable() || refusal.code() == ErrorCode.FORBIDDEN
        ? refusal
        : ErrorCode.ENGINE_UNAVAILABLE.because(
            "Kafka refused to store the group. The server's log has the cause.");
  }
}
