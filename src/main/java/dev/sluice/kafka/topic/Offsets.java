package dev.sluice.kafka.topic;

import static java.util.Objects.requireNonNull;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Place;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.TopicPartition;
import dev.sluice.kafka.KafkaLogs.Bounds;
import dev.sluice.kafka.client.Clients;
import dev.sluice.kafka.client.ClusterHealth;
import dev.sluice.kafka.client.Failures;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.errors.TimeoutException;

/** Where partitions start and end. Every answer is the leader's, and never from memory. */
public final class Offsets {
  private static final int TIMEOUT_MS = 5_000;

  /** Together these outlast the 9 s that Kafka takes to give a broker up. */
  private static final int ATTEMPTS = 3;

  private final Clients clients;
  private final ClusterHealth health;
  private final Catalog catalog;
  private final Rounds<TopicPartition, Long> starts;
  private final Rounds<TopicPartition, Long> stableEnds;
  private final Rounds<TopicPartition, Long> highWatermarks;

  public Offsets(Clients clients, ClusterHealth health, Catalog catalog) {
    this.clients = clients;
    this.health = health;
    this.catalog = catalog;
    this.starts = rounds(OffsetSpec.earliest(), IsolationLevel.READ_UNCOMMITTED);
    this.stableEnds = rounds(OffsetSpec.latest(), IsolationLevel.READ_COMMITTED);
    this.highWatermarks = rounds(OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED);
  }

  /** The partition under the name that Kafka's clients know. */
  public static org.apache.kafka.common.TopicPartition toKafka(TopicPartition partition) {
    return new org.apache.kafka.common.TopicPartition(partition.topic(), partition.partition());
  }

  /**
   * Where a partition stands, or the refusal for one that does not exist. It waits for the
   * successor of a leader that has died.
   */
  public Marks marks(TopicPartition partition) {
    for (int attempt = 1; ; attempt++) {
      catalog.get(partition).requireLeader(partition.partition());
      CompletableFuture<Marks> answer = requireNonNull(askMarks(List.of(partition)).get(partition));
      try {
        return await(partition, answer);
      } catch (SluiceException e) {
        if (attempt == ATTEMPTS || !hasTimedOut(answer)) {
          throw e;
        }
      }
    }
  }

  /** What can be read of those partitions that exist. */
  public Map<TopicPartition, Bounds> bounds(Collection<TopicPartition> partitions) {
    health.requireReachable();
    var answers = askBounds(partitions);
    var bounds = new HashMap<TopicPartition, Bounds>();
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

  /** What can be read of each partition. This never blocks. */
  public Map<TopicPartition, CompletableFuture<Bounds>> askBounds(
      Collection<TopicPartition> partitions) {
    var first = starts.ask(partitions);
    var bounds = new HashMap<TopicPartition, CompletableFuture<Bounds>>();
    stableEnds
        .ask(partitions)
        .forEach(
            (partition, last) ->
                bounds.put(
                    partition,
                    requireNonNull(first.get(partition))
                        .thenCombine(
                            last, (start, end) -> new Bounds(start, Math.max(start, end)))));
    return bounds;
  }

  /** The last stable offset. This never blocks. */
  public CompletableFuture<Long> askEnd(TopicPartition partition) {
    return stableEnds.ask(partition);
  }

  /**
   * The offset that a place stands for.
   *
   * @param marks from before this call, so that a record written meanwhile is not passed over
   */
  public long offsetOf(TopicPartition partition, Place place, Marks marks) {
    if (place instanceof Place.Offset given) {
      if (given.offset() < marks.start() || given.offset() > marks.highWatermark()) {
        throw marks.outOfRange(partition, given.offset());
      }
      return given.offset();
    }
    if (place instanceof Place.Time time) {
      // Kafka gives negative times other meanings.
      OffsetSpec spec = OffsetSpec.forTimestamp(Math.max(0, time.timestamp()));
      var answer = list(Set.of(partition), spec, IsolationLevel.READ_COMMITTED).apply(partition);
      long found = await(partition, answer);
      return found < 0 ? marks.stableEnd() : found;
    }
    return place instanceof Place.Earliest ? marks.start() : marks.stableEnd();
  }

  Map<TopicPartition, CompletableFuture<Marks>> askMarks(Collection<TopicPartition> partitions) {
    var bounds = askBounds(partitions);
    var marks = new HashMap<TopicPartition, CompletableFuture<Marks>>();
    highWatermarks
        .ask(partitions)
        .forEach(
            (partition, high) ->
                marks.put(
                    partition, requireNonNull(bounds.get(partition)).thenCombine(high, Marks::of)));
    return marks;
  }

  /**
   * Kafka's client retries a partition that has gone until its time is up, so we look ourselves.
   */
  private <T> T await(TopicPartition partition, CompletableFuture<T> answer) {
    while (!Failures.isDoneWithin(answer, Failures.GLANCE)) {
      catalog.get(partition).requireLeader(partition.partition());
    }
    if (answer.isCompletedExceptionally()) {
      catalog.load(partition.topic()).partition(partition.partition());
    }
    return Failures.await(answer);
  }

  private static boolean hasTimedOut(CompletableFuture<?> answer) {
    return answer
        .handle((value, failure) -> failure != null && Failures.is(failure, TimeoutException.class))
        .getNow(false);
  }

  private Rounds<TopicPartition, Long> rounds(OffsetSpec spec, IsolationLevel isolation) {
    return new Rounds<>(partitions -> list(partitions, spec, isolation));
  }

  private Function<TopicPartition, CompletableFuture<Long>> list(
      Set<TopicPartition> partitions, OffsetSpec spec, IsolationLevel isolation) {
    var answers =
        clients
            .admin("offsets")
            .listOffsets(
                partitions.stream().collect(Collectors.toMap(Offsets::toKafka, each -> spec)),
                new ListOffsetsOptions(isolation).timeoutMs(TIMEOUT_MS));
    return partition ->
        Failures.stage(answers.partitionResult(toKafka(partition)))
            .thenApply(info -> info.offset());
  }

  /**
   * A partition's three marks, in rising order.
   *
   * @param stableEnd where reading ends: at the first record of an open transaction
   */
  public record Marks(long start, long stableEnd, long highWatermark) {
    /** Each is asked for apart, and all of them only grow. */
    static Marks of(Bounds bounds, long highWatermark) {
      return new Marks(bounds.start(), bounds.end(), Math.max(bounds.end(), highWatermark));
    }

    public SluiceException outOfRange(TopicPartition partition, long offset) {
      return Refusals.offsetOutOfRange(partition, offset, start, highWatermark);
    }
  }
}
