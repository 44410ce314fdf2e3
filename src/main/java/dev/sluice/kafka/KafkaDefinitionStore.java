package dev.sluice.kafka;

import dev.sluice.coordinator.DefinitionTable;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.SluiceException;
import dev.sluice.kafka.client.CallDeadline;
import dev.sluice.kafka.client.CompactedTopicFollower;
import dev.sluice.kafka.client.InternalTopic;
import dev.sluice.kafka.client.KafkaClients;
import dev.sluice.kafka.client.KafkaCluster;
import dev.sluice.kafka.client.KafkaFailures;
import dev.sluice.kafka.client.RowFormatVersion;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/**
 * Definitions as rows of a compacted topic, which the first use creates and every replica follows.
 *
 * <p>All replicas write under one transactional id. A writer initialises it, which fences the
 * others and ends their transaction, and only then reads to the end and checks its condition. So a
 * row is committed only if nothing was written after the check.
 */
final class KafkaDefinitionStore extends DefinitionTable implements AutoCloseable {
  private static final int MAX_PAUSE_MS = 200;

  private final KafkaClients clients;
  private final String topic;
  private final CompactedTopicFollower follower;

  /** The offset of the row that this replica has tried to commit, and the last such row seen. */
  private volatile long sentOffset = -1;

  private volatile long committedOffset = -1;

  KafkaDefinitionStore(KafkaCluster cluster) {
    super(cluster.workers().definitions(), cluster.options().memory());
    clients = cluster.clients();
    topic = clients.internalTopics().name(InternalTopic.DEFINITIONS);
    follower =
        new CompactedTopicFollower(
            cluster, InternalTopic.DEFINITIONS, IsolationLevel.READ_COMMITTED, this::accept);
  }

  /** An open transaction is the topic's last, and its change has not completed. */
  @Override
  protected void catchUp() {
    follower.catchUp(IsolationLevel.READ_COMMITTED);
  }

  /** A commit that fails may have happened. The next attempt sees in the topic whether it did. */
  @Override
  protected boolean writeIf(BooleanSupplier condition, byte[] key, byte @Nullable [] value) {
    catchUp();
    if (!condition.getAsBoolean()) {
      return false;
    }
    var row = new ProducerRecord<>(topic, 0, key, RowFormatVersion.wrap(value));
    var deadline = CallDeadline.after(KafkaClients.CALL_TIMEOUT);
    sentOffset = -1;
    while (true) {
      try {
        return attempt(condition, row);
      } catch (KafkaException | SluiceException e) {
        if (deadline.hasPassed()) {
          var unavailable = ErrorCode.ENGINE_UNAVAILABLE.because(KafkaFailures.of(e).detail());
          throw sentOffset < 0 ? unavailable.notWritten() : unavailable.outcomeUnknown();
        }
      }
      // A random pause, so that two replicas do not keep fencing each other.
      LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(MAX_PAUSE_MS) * 1_000_000);
    }
  }

  @Override
  public void close() {
    follower.close();
  }

  private boolean attempt(BooleanSupplier condition, ProducerRecord<byte[], byte[]> row) {
    String id = clients.options().namespace() + ":definitions";
    var producer = clients.producer("definitions", Map.of("transactional.id", id));
    try {
      producer.initTransactions();
      follower.catchUp();
      if (sentOffset >= 0 && committedOffset == sentOffset) {
        return true;
      }
      if (!condition.getAsBoolean()) {
        return false;
      }
      producer.beginTransaction();
      sentOffset = KafkaFailures.await(producer.send(row)).offset();
      producer.commitTransaction();
    } finally {
      producer.close(Duration.ZERO);
    }
    follower.awaitOffset(sentOffset + 1);
    return true;
  }

  private void accept(ConsumerRecord<byte[], byte[]> row) {
    apply(row.key(), row.value() == null ? null : RowFormatVersion.unwrap(row.value()));
    if (row.offset() == sentOffset) {
      committedOffset = row.offset();
    }
  }
}
