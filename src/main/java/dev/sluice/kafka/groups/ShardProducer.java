package dev.sluice.kafka.groups;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.SluiceException;
import dev.sluice.kafka.client.Clients;
import dev.sluice.kafka.client.Failures;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A shard's transactional producer. Used by one thread at a time; any failure is final. */
final class ShardProducer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ShardProducer.class);

  private final KafkaProducer<byte[], byte[]> producer;

  ShardProducer(Cluster cluster, int shard) {
    producer =
        cluster
            .clients()
            .producer(
                Cluster.ROLE,
                Map.of(
                    "transactional.id", cluster.layout().transactionalId(shard),
                    "max.block.ms", Clients.PATIENCE.toMillis(),
                    "metadata.max.idle.ms", Duration.ofHours(1).toMillis()));
  }

  /** Fences the former owner, ends its transaction, and returns the offset of the claim. */
  long claim(ProducerRecord<byte[], byte[]> claim) {
    try {
      producer.initTransactions();
      producer.beginTransaction();
      var sent = producer.send(claim);
      producer.commitTransaction();
      return Failures.await(sent).offset();
    } catch (KafkaException e) {
      throw refusalFor(e);
    }
  }

  /** Writes all of the records or none. After a refusal nobody knows which. */
  @SuppressWarnings("FutureReturnValueIgnored") // A send that fails also fails the commit.
  void write(Collection<ProducerRecord<byte[], byte[]>> records) {
    try {
      producer.beginTransaction();
      records.forEach(entry -> producer.send(entry));
      producer.commitTransaction();
    } catch (KafkaException e) {
      throw refusalFor(e);
    }
  }

  @Override
  public void close() {
    producer.close(Duration.ZERO);
  }

  /** A topic or a record that Kafka objects to is ours here, and no mistake of the client's. */
  private static SluiceException refusalFor(KafkaException failure) {
    if (Failures.is(failure, ProducerFencedException.class)
        || Failures.is(failure, InvalidProducerEpochException.class)) {
      return Shard.moved();
    }
    SluiceException refusal = Failures.of(failure);
    LOG.warn("Cannot store consumer groups: {}", refusal.detail());
    return refusal.code().retriable() || refusal.code() == ErrorCode.FORBIDDEN
        ? refusal
        : ErrorCode.ENGINE_UNAVAILABLE.because(
            "Kafka refused to store the group. The server's log has the cause.");
  }
}
