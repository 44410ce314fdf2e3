package dev.sluice.engine;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Consumers, addressed by id. Every call counts as a heartbeat. */
public interface Consumers {
  /** The same consumers, for a caller with these rights. A refused call is no heartbeat. */
  Consumers authorizedBy(ConsumerAuthorizer authorizer);

  /** Tells one listener, which must not block, what every caller's polls deliver. */
  void onDelivery(Consumer<Delivery> listener);

  CompletableFuture<ConsumerInfo> create(ConsumerOptions options, Subscription subscription);

  CompletableFuture<ConsumerInfo> describe(String id);

  /**
   * The consumer that is {@linkplain ConsumerOptions.Behavior#ADDRESSED_BY_NAME addressed} by that
   * name. Without one the refusal is {@code consumer-not-found} or {@code group-not-found},
   * whatever other consumer has the name.
   */
  CompletableFuture<ConsumerInfo> findByName(String group, String name);

  /** Replaces the subscription, or the manual assignment. */
  CompletableFuture<ConsumerInfo> subscribe(String id, Subscription subscription);

  /** Replaces the manual assignment. An empty list gives it up. */
  default CompletableFuture<ConsumerInfo> assign(String id, List<TopicPartition> partitions) {
    return subscribe(
        id, partitions.isEmpty() ? new Subscription.None() : new Subscription.Manual(partitions));
  }

  /** Delivers records, in the way of {@link Reads#read}. */
  CompletableFuture<Delivery> poll(String id, @Nullable String cursor, FetchOptions fetch);

  /** Lets a {@linkplain FetchOptions#tentative tentative} delivery be acknowledged. */
  CompletableFuture<Void> markSent(String id, String cursor);

  /** Has the next poll repeat the delivery with this cursor, unless it has been acknowledged. */
  CompletableFuture<Void> redeliver(String id, String cursor);

  /**
   * Stores a cursor's positions. Without a cursor it is refused while a delivery is unacknowledged,
   * unless the consumer acknowledges implicitly. The same holds for a poll.
   */
  CompletableFuture<Committed> commitCursor(String id, @Nullable String cursor);

  /** Stores all of these offsets, or none. */
  CompletableFuture<Committed> commitOffsets(String id, List<PartitionOffset> offsets);

  /**
   * Moves positions.
   *
   * @param cursor the last that the consumer received, checked as by a poll; null acknowledges
   *     nothing
   */
  CompletableFuture<ConsumerInfo> seek(String id, @Nullable String cursor, Seek seek);

  CompletableFuture<Heartbeat> heartbeat(String id);

  /** Acknowledges the cursor, if there is one, and ends the consumer. */
  CompletableFuture<Void> leave(String id, @Nullable String cursor);

  /** A move of some positions. An empty list of partitions means all that are assigned. */
  sealed interface Seek {
    /** Each partition to its own offset. */
    record ToOffsets(List<PartitionOffset> offsets) implements Seek {}

    /** To the start, the end or a time. */
    record ToSpec(OffsetQuery place, List<TopicPartition> partitions) implements Seek {}

    /** Back to what the group has committed. */
    record ToCommitted(List<TopicPartition> partitions) implements Seek {}
  }

  /**
   * A consumer's present state. Its cursor acknowledges nothing, unless it acknowledges implicitly.
   * The options show the group and the assignor that are in force.
   */
  record ConsumerInfo(
      String id,
      String cursor,
      int generation,
      List<Position> assignment,
      ConsumerOptions options,
      Subscription subscription) {}

  /** An assigned partition and the next offset to read, which is null if there is none to go by. */
  record Position(TopicPartition partition, @Nullable Long position) {}

  /**
   * What a poll returns.
   *
   * @param assignment null once the consumer has acknowledged knowing it
   */
  record Delivery(
      List<RecordSlice> slices,
      String cursor,
      int generation,
      boolean rewound,
      @Nullable List<Position> assignment,
      List<TopicPartition> revoking,
      List<Skipped> skipped,
      List<PositionReset> reset,
      KeyValueFormat keyFormat,
      KeyValueFormat valueFormat) {}

  /** The offsets in {@code [from, to)}, which were removed before the consumer read them. */
  record Skipped(TopicPartition partition, long from, long to) {}

  /** A commit at {@code from}, beyond the end of the log, that {@code autoOffsetReset} replaced. */
  record PositionReset(TopicPartition partition, long from, long to) {}

  /**
   * What a commit stored.
   *
   * @param lost partitions that moved away with deliveries that were not committed
   */
  record Committed(List<PartitionOffset> offsets, List<TopicPartition> lost) {}

  /** What a heartbeat returns. */
  record Heartbeat(int generation, List<Position> assignment, List<TopicPartition> revoking) {}
}
