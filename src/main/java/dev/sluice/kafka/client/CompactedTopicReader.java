package dev.sluice.kafka.client;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.SluiceException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Reads one partition of a compacted topic from its start, on the caller's thread, and hands each
 * row to a callback in order. After a failure, of Kafka or of the callback, the next call resumes
 * at the first row that the callback has not accepted. One thread uses it at a time.
 *
 * <p>{@link CompactedTopicFollower} runs one on a thread of its own.
 */
public final class CompactedTopicReader implements AutoCloseable {
  private final KafkaClients clients;
  private final TopicPartition partition;
  private final IsolationLevel isolation;
  private final Duration fetchWait;
  private final Consumer<ConsumerRecord<byte[], byte[]>> onRow;
  private @Nullable KafkaConsumer<byte[], byte[]> consumer;
  private long position;

  /**
   * Connects at the first read.
   *
   * @param fetchWait how long a poll that finds nothing blocks
   */
  public CompactedTopicReader(
      KafkaClients clients,
      TopicPartition partition,
      IsolationLevel isolation,
      Duration fetchWait,
      Consumer<ConsumerRecord<byte[], byte[]>> onRow) {
    this.clients = clients;
    this.partition = partition;
    this.isolation = isolation;
    this.fetchWait = fetchWait;
    this.onRow = onRow;
  }

  /**
   * Reads all rows below an offset, and fails once nothing has arrived for {@link
   * KafkaClients#CALL_TIMEOUT}.
   *
   * @param unblock is told, after each poll that fell short, how long nothing has arrived. It may
   *     abort a transaction that holds the read up, and then returns true to restart that timer.
   */
  public void readTo(long end, Predicate<Duration> unblock) {
    long movedAt = System.nanoTime();
    while (position < end) {
      long before = position;
      if (poll() >= end) {
        return;
      }
      long now = System.nanoTime();
      movedAt = position > before ? now : movedAt;
      Duration stalled = Duration.ofNanos(now - movedAt);
      if (unblock.test(stalled)) {
        movedAt = System.nanoTime();
      } else if (stalled.compareTo(KafkaClients.CALL_TIMEOUT) > 0) {
        throw timedOut();
      }
    }
  }

  /** The value at an offset, unless compaction has removed it. The callback does not see it. */
  public Optional<byte[]> valueAt(long offset, CallDeadline deadline) {
    try {
      consumer().seek(partition, offset);
      var rows = consumer().poll(fetchWait).iterator();
      while (!rows.hasNext()) {
        if (deadline.hasPassed()) {
          throw timedOut();
        }
        rows = consumer().poll(fetchWait).iterator();
      }
      consumer().seek(partition, position);
      return Optional.of(rows.next()).filter(row -> row.offset() == offset).map(row -> row.value());
    } catch (RuntimeException e) {
      throw disconnectAfter(e);
    }
  }

  @Override
  public void close() {
    if (consumer != null) {
      consumer.close(CloseOptions.timeout(Duration.ZERO));
      consumer = null;
    }
  }

  /** Polls once, and returns the offset below which every row has been handed over. */
  long poll() {
    try {
      for (ConsumerRecord<byte[], byte[]> row : consumer().poll(fetchWait)) {
        onRow.accept(row);
        position = row.offset() + 1;
      }
      position = consumer().position(partition);
      return position;
    } catch (RuntimeException e) {
      throw disconnectAfter(e);
    }
  }

  SluiceException timedOut() {
    return ErrorCode.ENGINE_UNAVAILABLE.because(
        "Kafka did not deliver " + partition + " in time. Try again shortly.");
  }

  /** The consumer may be ahead of {@link #position}, so the next call makes a new one. */
  private RuntimeException disconnectAfter(RuntimeException failure) {
    close();
    return failure instanceof KafkaException ? KafkaFailures.of(failure) : failure;
  }

  private KafkaConsumer<byte[], byte[]> consumer() {
    if (consumer == null) {
      Map<String, Object> fixed =
          Map.ofEntries(
              Map.entry("isolation.level", isolation.toString()),
              Map.entry("auto.offset.reset", "earliest"),
              Map.entry("fetch.max.wait.ms", (int) fetchWait.toMillis()));
      consumer = clients.consumer("state", fixed);
      consumer.assign(List.of(partition));
      consumer.seek(partition, position);
    }
    return consumer;
  }
}
