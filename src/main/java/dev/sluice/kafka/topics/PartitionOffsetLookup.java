package dev.sluice.kafka.topics;

import static java.util.Objects.requireNonNull;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.OffsetQuery;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.TopicPartition;
import dev.sluice.kafka.client.KafkaCluster;
import dev.sluice.kafka.client.KafkaFailures;
import dev.sluice.kafka.client.KafkaTypeConversions;
import dev.sluice.kafka.client.RequestCoalescer;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.errors.TimeoutException;

/** Asks the leaders where partitions start and end. No offset is cached. */
public final class PartitionOffsetLookup {
  private static final int TIMEOUT_MS = 5_000;

  /** Together these outlast the 9 s that Kafka takes to give a broker up. */
  private static final int ATTEMPTS = 3;

  private final KafkaCluster cluster;
  private final TopicMetadataCache metadata;
  private final RequestCoalescer<TopicPartition, Long> starts;
  private final RequestCoalescer<TopicPartition, Long> stableEnds;
  private final RequestCoalescer<TopicPartition, Long> highWatermarks;

  PartitionOffsetLookup(KafkaCluster cluster, TopicMetadataCache metadata) {
    this.cluster = cluster;
    this.metadata = metadata;
    this.starts = coalesced(OffsetSpec.earliest(), IsolationLevel.READ_UNCOMMITTED);
    this.stableEnds = coalesced(OffsetSpec.latest(), IsolationLevel.READ_COMMITTED);
    this.highWatermarks = coalesced(OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED);
  }

  /** Refuses a partition that does not exist. If the leader has died, waits for its successor. */
  public Watermarks watermarks(TopicPartition partition) {
    for (int attempt = 1; ; attempt++) {
      metadata.requireLeader(partition);
      var answer = requireNonNull(watermarksAsync(List.of(partition)).get(partition));
      try {
        return await(partition, answer);
      } catch (SluiceException e) {
        if (attempt == ATTEMPTS || !hasTimedOut(answer)) {
          throw e;
        }
      }
    }
  }

  /** The readable range of each partition. It leaves out those that do not exist. */
  public Map<TopicPartition, ReadableRange> bounds(Collection<TopicPartition> partitions) {
    cluster.health().requireReachable();
    var answers = requestBounds(partitions);
    var bounds = new HashMap<TopicPartition, ReadableRange>();
    for (TopicPartition partition : partitions) {
      try {
        bounds.put(partition, await(partition, requireNonNull(answers.get(partition))));
      } catch (SluiceException e) {
        if (e.code() != ErrorCode.TOPIC_NOT_FOUND && e.code() != ErrorCode.PARTITION_NOT_FOUND) {
          throw e;
        }
      }
    }
    return bounds;
  }

  /**
   * The same without blocking, and with a future for each. It leaves out a partition that is known
   * to have no leader.
   */
  public Map<TopicPartition, CompletableFuture<ReadableRange>> boundsAsync(
      Collection<TopicPartition> partitions) {
    return requestBounds(partitions.stream().filter(each -> !metadata.isLeaderless(each)).toList());
  }

  private Map<TopicPartition, CompletableFuture<ReadableRange>> requestBounds(
      Collection<TopicPartition> partitions) {
    return combine(
        starts.submit(partitions),
        stableEnds.submit(partitions),
        (start, end) -> new ReadableRange(start, Math.max(start, end)));
  }

  /** The last stable offset. This never blocks. */
  public CompletableFuture<Long> stableEndAsync(TopicPartition partition) {
    return stableEnds.submit(partition);
  }

  public long offsetOf(TopicPartition partition, OffsetQuery query) {
    return offsetOf(partition, query, watermarks(partition));
  }

  /**
   * Resolves a query to an offset.
   *
   * @param marks from before this call, so that a record written meanwhile is not passed over
   */
  public long offsetOf(TopicPartition partition, OffsetQuery query, Watermarks marks) {
    if (query instanceof OffsetQuery.AtOffset given) {
      if (given.offset() < marks.start() || given.offset() > marks.highWatermark()) {
        throw marks.outOfRange(partition, given.offset());
      }
      return given.offset();
    }
    if (query instanceof OffsetQuery.AtTime time) {
      // Kafka gives negative times other meanings.
      OffsetSpec spec = OffsetSpec.forTimestamp(Math.max(0, time.timestamp()));
      var answer = list(Set.of(partition), spec, IsolationLevel.READ_COMMITTED).apply(partition);
      long found = await(partition, answer);
      return found < 0 ? marks.stableEnd() : found;
    }
    return query instanceof OffsetQuery.Earliest ? marks.start() : marks.stableEnd();
  }

  Map<TopicPartition, CompletableFuture<Watermarks>> watermarksAsync(
      Collection<TopicPartition> partitions) {
    return combine(requestBounds(partitions), highWatermarks.submit(partitions), Watermarks::of);
  }

  private static <K, A, B, R> Map<K, CompletableFuture<R>> combine(
      Map<K, CompletableFuture<A>> first,
      Map<K, CompletableFuture<B>> second,
      BiFunction<A, B, R> both) {
    var results = new HashMap<K, CompletableFuture<R>>();
    first.forEach((key, one) -> results.put(key, one.thenCombine(second.get(key), both)));
    return results;
  }

  /**
   * Kafka's client retries a deleted or leaderless partition until its timeout, so the wait checks
   * the metadata.
   */
  private <T> T await(TopicPartition partition, CompletableFuture<T> answer) {
    KafkaFailures.waitFor(answer, () -> metadata.requireLeader(partition));
    if (answer.isCompletedExceptionally()) {
      metadata.load(partition.topic()).partition(partition.partition());
    }
    return KafkaFailures.await(answer);
  }

  private static boolean hasTimedOut(CompletableFuture<?> answer) {
    return answer.handle((value, e) -> KafkaFailures.is(e, TimeoutException.class)).getNow(false);
  }

  private RequestCoalescer<TopicPartition, Long> coalesced(
      OffsetSpec spec, IsolationLevel isolation) {
    return new RequestCoalescer<>(partitions -> list(partitions, spec, isolation));
  }

  private Function<TopicPartition, CompletableFuture<Long>> list(
      Set<TopicPartition> partitions, OffsetSpec spec, IsolationLevel isolation) {
    var specs =
        partitions.stream().collect(Collectors.toMap(KafkaTypeConversions::toKafka, each -> spec));
    var options = new ListOffsetsOptions(isolation).timeoutMs(TIMEOUT_MS);
    var answers = cluster.clients().admin("offsets").listOffsets(specs, options);
    return partition ->
        KafkaFailures.toCompletable(
                answers.partitionResult(KafkaTypeConversions.toKafka(partition)))
            .thenApply(info -> info.offset());
  }

  /**
   * A partition's log start, last stable offset and high watermark, in rising order.
   *
   * @param stableEnd where reading ends: at the first record of an open transaction
   */
  public record Watermarks(long start, long stableEnd, long highWatermark) {
    /**
     * The offsets come from separate requests and only grow, so an older one is raised to keep the
     * order.
     */
    static Watermarks of(ReadableRange bounds, long highWatermark) {
      return new Watermarks(bounds.start(), bounds.end(), Math.max(bounds.end(), highWatermark));
    }

    public SluiceException outOfRange(TopicPartition partition, long offset) {
      return Refusals.offsetOutOfRange(partition, offset, start, highWatermark);
    }
  }

  /** The offsets that can be read: {@code [start, end)}. It ends at the last stable offset. */
  public record ReadableRange(long start, long end) {}
}
