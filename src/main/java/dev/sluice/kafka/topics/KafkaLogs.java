package dev.sluice.kafka.topics;

import dev.sluice.engine.OffsetQuery;
import dev.sluice.engine.Reads;
import dev.sluice.engine.RecordSlice;
import dev.sluice.engine.TopicPartition;
import java.util.Collection;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;

/**
 * The cluster's topics and records, as consumer groups need them. Reads are {@code read_committed},
 * so a partition ends at its last stable offset. A call that asks the cluster blocks for a few
 * seconds at most, and fails with a refusal from the catalogue.
 */
public interface KafkaLogs {
  /** Asks the cluster for every topic that the API shows. */
  Collection<TopicSummary> topics();

  /**
   * Hears of this replica's changes to topics, once {@link #topics} shows them: on the thread that
   * asked, before it is answered, with no lock held.
   */
  interface TopicListener {
    /** Asked beforehand: the heap that it needs if this topic gains so many partitions. */
    default long bytesToFollow(String name, int addedPartitions) {
      return 0;
    }

    default void created(TopicSummary topic) {
      changed();
    }

    /** Any change that has no call of its own. */
    void changed();
  }

  void onTopicChange(TopicListener listener);

  /** Whether this replica has lately deleted a topic, or is doing so. */
  boolean wasDeletedHere(UUID topicId);

  /** Asks the cluster, for all at once. It leaves out a partition that does not exist. */
  Map<TopicPartition, ReadableRange> bounds(Collection<TopicPartition> partitions);

  /**
   * The same without blocking, and with an answer for each, so that none waits for another. It
   * leaves out a partition that is known to have no leader. What depends on an answer must not
   * block.
   */
  Map<TopicPartition, CompletableFuture<ReadableRange>> boundsAsync(
      Collection<TopicPartition> partitions);

  /** Asks the cluster for the offset that a place stands for. */
  long lookUp(TopicPartition partition, OffsetQuery place);

  /**
   * Reads from an offset that is known to lie before the end. The slice's next offset passes over
   * transaction markers and aborted records, those after its last record too. Refuses with {@code
   * offset-out-of-range} below the log start, and with {@code topic-not-found}.
   *
   * @param topicId tells a topic from an earlier one of its name, whose records may be buffered
   * @param end one that {@link #bounds} or {@link #watchEnd} gave; the slice goes no further
   * @param atLeastOne whether the first record may exceed {@code maxBytes}
   */
  RecordSlice read(
      UUID topicId,
      TopicPartition partition,
      long fromOffset,
      long end,
      int maxRecords,
      long maxBytes,
      boolean atLeastOne);

  /**
   * Reports a partition's end as soon as it is known, and again whenever it grows. Neither this
   * call nor closing the watch blocks or fails, and the listener must not block.
   */
  Reads.Watch watchEnd(UUID topicId, TopicPartition partition, LongConsumer listener);

  /** A topic's identity and size. */
  record TopicSummary(UUID id, String name, int partitionCount) {}

  /** The offsets that can be read: {@code [start, end)}. */
  record ReadableRange(long start, long end) {}
}
