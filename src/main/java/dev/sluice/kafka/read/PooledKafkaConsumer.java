package dev.sluice.kafka.read;

import static java.util.Objects.requireNonNull;

import dev.sluice.kafka.client.KafkaClients;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteBufferDeserializer;

/** A Kafka consumer, and its position in each of its partitions. One thread uses it at a time. */
final class PooledKafkaConsumer implements AutoCloseable {
  /** Bounds what one poll unpacks, however well the records were compressed. */
  private static final int POLL_RECORDS = 2_000;

  private static final int MAX_TOPICS_REMEMBERED = 1_000;

  private final KafkaConsumer<ByteBuffer, ByteBuffer> consumer;
  private final Map<org.apache.kafka.common.TopicPartition, TopicIdAndPartition> assigned =
      new HashMap<>();
  private final Map<TopicIdAndPartition, Long> positions = new HashMap<>();
  private final Map<String, UUID> topicIds = new HashMap<>();

  /**
   * Makes the consumer, which has no thread of its own.
   *
   * @param brokerWaitMs how long a broker holds a fetch that finds nothing. No other fetch can be
   *     sent to it meanwhile
   */
  PooledKafkaConsumer(KafkaClients clients, String role, int brokerWaitMs) {
    Map<String, Object> fixed =
        Map.ofEntries(
            Map.entry("group.protocol", "classic"),
            Map.entry("fetch.max.wait.ms", brokerWaitMs),
            Map.entry("fetch.max.bytes", 8 << 20),
            Map.entry("max.poll.records", POLL_RECORDS));
    this.consumer = clients.consumer(role, fixed, new ByteBufferDeserializer());
  }

  /** False if it may hold records of an earlier topic with the same name. */
  boolean canRead(TopicIdAndPartition log) {
    UUID known = topicIds.get(log.topic());
    return known == null
        ? topicIds.size() < assigned.size() + MAX_TOPICS_REMEMBERED
        : known.equals(log.topicId());
  }

  boolean isAt(TopicIdAndPartition log, long offset) {
    Long position = positions.get(log);
    return position != null && position == offset;
  }

  /** Reads these partitions and no others. One that is already there keeps what it has fetched. */
  void moveTo(Map<TopicIdAndPartition, Long> offsets) {
    if (!positions.keySet().equals(offsets.keySet())) {
      positions.keySet().retainAll(offsets.keySet());
      assigned.clear();
      for (TopicIdAndPartition log : offsets.keySet()) {
        assigned.put(log.kafka(), log);
        topicIds.put(log.topic(), log.topicId());
      }
      consumer.assign(assigned.keySet());
    }
    offsets.forEach(this::seek);
  }

  void seek(TopicIdAndPartition log, long offset) {
    if (!isAt(log, offset)) {
      consumer.seek(log.kafka(), offset);
      positions.put(log, offset);
    }
  }

  /** What has come for each partition whose position moved. */
  Map<TopicIdAndPartition, List<CachedBatch>> poll(Duration wait) {
    ConsumerRecords<ByteBuffer, ByteBuffer> records = consumer.poll(wait);
    var fetched = new HashMap<TopicIdAndPartition, List<CachedBatch>>();
    records
        .nextOffsets()
        .forEach(
            (partition, next) -> {
              TopicIdAndPartition log = requireNonNull(assigned.get(partition));
              long from = requireNonNull(positions.put(log, next.offset()));
              if (next.offset() > from) {
                fetched.put(
                    log, CachedBatch.of(log, from, next.offset(), records.records(partition)));
              }
            });
    return fetched;
  }

  /** The last stable offset that came with the latest records. */
  long endOf(TopicIdAndPartition log) {
    long lag = consumer.currentLag(log.kafka()).orElse(0);
    return requireNonNull(positions.get(log)) + Math.max(0, lag);
  }

  /** Ends a poll from another thread, with a {@link WakeupException}. */
  void wake() {
    consumer.wakeup();
  }

  @Override
  public void close() {
    consumer.close(CloseOptions.timeout(Duration.ZERO));
  }
}
