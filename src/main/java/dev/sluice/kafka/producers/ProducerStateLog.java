package dev.sluice.kafka.producers;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Producers.WriteReceipt;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import dev.sluice.kafka.client.CallDeadline;
import dev.sluice.kafka.client.InternalTopic;
import dev.sluice.kafka.client.InternalTopics;
import dev.sluice.kafka.client.KafkaClients;
import dev.sluice.kafka.client.KafkaFailures;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Reads the compacted topic that holds every producer. It has one partition: each replica reads all
 * of it anyway, and its offsets order all epochs. Nothing is created or read until it is needed.
 */
final class ProducerStateLog implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofSeconds(8);
  private static final Duration POLL = Duration.ofMillis(10);

  /** A live transaction holds this topic for milliseconds, between its last send and its end. */
  private static final Duration STUCK = Duration.ofSeconds(1);

  /** Far less than the day for which Kafka keeps a tombstone, so that none is missed. */
  private static final Duration LONGEST_ABSENCE = Duration.ofHours(1);

  /** A fetch that waited long would delay the next one, after a seek. */
  private static final Map<String, ?> READER_CONFIG =
      Map.of("fetch.max.wait.ms", (int) POLL.toMillis(), "auto.offset.reset", "earliest");

  private final KafkaClients clients;
  private final InternalTopics topics;
  private final ProducerTopicLayout rows;
  private final TransactionAdmin ids;
  private final TopicPartition partition;
  private final ReentrantLock lock = new ReentrantLock();

  private volatile ProducerStateTable table;
  private volatile boolean inUse;
  private @Nullable Consumer<byte[], byte[]> consumer;
  private long position;
  private long caughtUpAtNanos = System.nanoTime();
  private long completeAsOfNanos = caughtUpAtNanos;
  private boolean closed;

  ProducerStateLog(
      KafkaClients clients, InternalTopics topics, ProducerTopicLayout rows, TransactionAdmin ids) {
    this.clients = clients;
    this.table = new ProducerStateTable(clients.options().memory());
    this.topics = topics;
    this.rows = rows;
    this.ids = ids;
    this.partition = new TopicPartition(rows.topic(), ProducerTopicLayout.PARTITION);
  }

  /** What has been read so far, at no cost. */
  ProducerStateTable cached() {
    return table;
  }

  /** The table with everything that was committed before this call. */
  ProducerStateTable current() {
    long askedAt = System.nanoTime();
    return reading(
        deadline -> {
          if (completeAsOfNanos - askedAt <= 0) { // Else one pass has served all who waited.
            long begunAt = System.nanoTime();
            // The stable end is not enough: a commit is confirmed before its marker is written.
            readTo(end(IsolationLevel.READ_UNCOMMITTED, deadline), deadline);
            completeAsOfNanos = begunAt;
          }
          return table;
        });
  }

  /** Reads what is new, if the log is in use, so that {@link #current} never has far to go. */
  void follow() {
    if (inUse) {
      reading(deadline -> readTo(end(IsolationLevel.READ_COMMITTED, deadline), deadline));
    }
  }

  /** The receipt of a sequence in the table, unless a later one has displaced it meanwhile. */
  Optional<WriteReceipt> receipt(String id, long sequence) {
    return reading(
        deadline -> {
          Long offset = table.receiptOffset(id, sequence);
          return offset == null
              ? Optional.empty()
              : valueAt(offset, deadline)
                  .flatMap(value -> ProducerTopicLayout.readReceipt(value, sequence));
        });
  }

  @Override
  public void close() {
    lock.lock();
    try {
      closed = true;
      dropConsumer();
    } finally {
      lock.unlock();
    }
  }

  private <T> T reading(Function<CallDeadline, T> step) {
    CallDeadline deadline = CallDeadline.after(PATIENCE);
    topics.ensure(InternalTopic.PRODUCERS);
    inUse = true;
    if (!deadline.tryLock(lock)) {
      throw tooSlow();
    }
    try {
      if (closed) {
        throw Refusals.shuttingDown();
      }
      return step.apply(deadline);
    } catch (KafkaException e) {
      dropConsumer();
      throw KafkaFailures.of(e);
    } finally {
      lock.unlock();
    }
  }

  private long end(IsolationLevel level, CallDeadline deadline) {
    var options = new ListOffsetsOptions(level).timeoutMs(deadline.millisLeft());
    var ends =
        clients.admin("producers").listOffsets(Map.of(partition, OffsetSpec.latest()), options);
    return KafkaFailures.await(ends.partitionResult(partition)).offset();
  }

  private ProducerStateTable readTo(long end, CallDeadline deadline) {
    if (System.nanoTime() - caughtUpAtNanos > LONGEST_ABSENCE.toNanos()) {
      table.release();
      table = new ProducerStateTable(clients.options().memory());
      position = 0;
      caughtUpAtNanos = System.nanoTime();
    }
    Consumer<byte[], byte[]> reader = readerAt(position);
    CallDeadline stuck = CallDeadline.after(STUCK);
    while (position < end) {
      long before = position;
      for (ConsumerRecord<byte[], byte[]> record : reader.poll(POLL)) {
        table.apply(ProducerTopicLayout.readKey(record.key()), record.value(), record.offset());
        position = record.offset() + 1;
      }
      position = reader.position(partition, PATIENCE);
      if (position > before) {
        stuck = CallDeadline.after(STUCK);
      } else if (stuck.hasPassed()) {
        ids.fenceThoseHolding(partition, end, deadline);
        stuck = CallDeadline.after(STUCK);
      }
      if (position < end && deadline.hasPassed()) {
        throw tooSlow();
      }
    }
    caughtUpAtNanos = System.nanoTime();
    return table;
  }

  private Optional<byte[]> valueAt(long offset, CallDeadline deadline) {
    Consumer<byte[], byte[]> reader = readerAt(offset);
    while (!deadline.hasPassed()) {
      var records = reader.poll(POLL).iterator();
      if (records.hasNext()) {
        ConsumerRecord<byte[], byte[]> first = records.next();
        return first.offset() == offset ? Optional.ofNullable(first.value()) : Optional.empty();
      }
    }
    throw tooSlow();
  }

  private Consumer<byte[], byte[]> readerAt(long offset) {
    if (consumer == null) {
      consumer = clients.consumer("producers", READER_CONFIG);
      consumer.assign(List.of(partition));
    }
    consumer.seek(partition, offset);
    return consumer;
  }

  private void dropConsumer() {
    if (consumer != null) {
      consumer.close(CloseOptions.timeout(Duration.ZERO));
      consumer = null;
    }
  }

  private SluiceException tooSlow() {
    return ErrorCode.ENGINE_UNAVAILABLE.because(
        "Kafka did not give the producers' state, in %s, within %s s. Try again shortly."
            .formatted(rows.topic(), PATIENCE.toSeconds()));
  }
}
