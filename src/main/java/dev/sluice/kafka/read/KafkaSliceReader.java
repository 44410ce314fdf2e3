package dev.sluice.kafka.read;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.RecordSlice;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.TopicPartition;
import dev.sluice.engine.concurrent.WorkerPool;
import dev.sluice.kafka.client.CallDeadline;
import dev.sluice.kafka.client.KafkaClients;
import dev.sluice.kafka.client.KafkaFailures;
import dev.sluice.kafka.topics.KafkaTopics;
import dev.sluice.kafka.topics.PartitionOffsetLookup;
import dev.sluice.kafka.topics.TopicMetadataCache;
import dev.sluice.record.BatchFormat;
import dev.sluice.record.RecordSliceBuilder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/**
 * Builds slices from the {@link FetchCache}, and fetches what is not there.
 *
 * <p>It also prefetches what a reader with a backlog will ask for next, while its last response is
 * being sent. It does so only for a partition whose pooled consumer is still there from the read
 * before. So a single read prefetches nothing, and neither do reads of more partitions than the
 * cache could hold.
 */
final class KafkaSliceReader implements AutoCloseable {
  private static final int PREFETCH_THREADS = 2;
  private static final int MIN_PREFETCH_RECORDS = 2_000;
  private static final int MAX_PREFETCH_BYTES = 2 << 20;

  /** How long fetched records and idle consumers are kept. */
  private static final long KEEP_NANOS = TimeUnit.SECONDS.toNanos(30);

  private final TopicMetadataCache metadata;
  private final PartitionOffsetLookup offsets;
  private final FetchCache cache;
  private final FetcherPool fetchers;
  private final Set<TopicIdAndPartition> prefetching = ConcurrentHashMap.newKeySet();
  private final ThreadPoolExecutor prefetchers =
      new ThreadPoolExecutor(
          PREFETCH_THREADS,
          PREFETCH_THREADS,
          0,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(FetcherPool.SIZE),
          WorkerPool.daemonThreads("kafka-prefetch"));

  /** Fetches under way, so that readers at one offset share one. */
  private final Map<FetchKey, CompletableFuture<Boolean>> inFlight = new ConcurrentHashMap<>();

  KafkaSliceReader(KafkaClients clients, KafkaTopics topics, FetchCache cache) {
    this.metadata = topics.metadata();
    this.offsets = topics.offsets();
    this.cache = cache;
    this.fetchers = new FetcherPool(clients);
  }

  /** Fills a slice, and starts fetching about as many records again. */
  RecordSlice read(TopicIdAndPartition log, RecordSliceBuilder builder) {
    boolean steady = prefetching.contains(log) || fetchers.hasIdleOn(log);
    RecordSlice slice = fill(log, builder);
    if (steady && slice.highWatermark() - slice.nextOffset() > MIN_PREFETCH_RECORDS) {
      // A backlog is seldom read twice, so caching it would only burden the garbage collector.
      cache.drop(log, slice.fromOffset(), slice.nextOffset());
    }
    if (steady
        && !visitNextSlice(slice, offset -> cache.find(log, offset))
        && prefetching.add(log)) {
      try {
        prefetchers.execute(() -> prefetchAfter(log, slice));
      } catch (RejectedExecutionException e) {
        prefetching.remove(log);
      }
    }
    return slice;
  }

  /** Drops all that was fetched from a partition, some of whose records have been deleted. */
  void forget(TopicIdAndPartition log) {
    fetchers.drop(log);
    cache.drop(log, 0, Long.MAX_VALUE);
  }

  void dropOld() {
    long before = System.nanoTime() - KEEP_NANOS;
    cache.dropOlderThan(before);
    fetchers.dropOlderThan(before);
  }

  @Override
  public void close() {
    prefetchers.shutdown();
    fetchers.close();
  }

  /** Goes on to the record after the last, so as to pass the markers between. */
  private RecordSlice fill(TopicIdAndPartition log, RecordSliceBuilder slice) {
    requireExists(log);
    try {
      while (!slice.isComplete()) {
        batchAt(log, slice.nextOffset()).addTo(slice);
      }
    } catch (SluiceException e) {
      if (slice.isEmpty()) { // Else return the records, and leave the failure to the next read.
        throw e;
      }
    }
    return slice.build(log.partition());
  }

  /** The batch that holds an offset below the end, from the cache if it is there. */
  private CachedBatch batchAt(TopicIdAndPartition log, long offset) {
    CallDeadline deadline = CallDeadline.after(KafkaClients.CALL_TIMEOUT.dividedBy(2));
    // Each attempt returns its consumer, so the readers of a dead leader cannot drain the pool.
    for (int attempt = 1; ; attempt++) {
      CachedBatch cached = cache.find(log, offset);
      if (cached == null) {
        metadata.requireLeader(log.partition());
        Duration wait = KafkaFailures.CHECK_INTERVAL.multipliedBy(attempt);
        cached = fetchOrShare(new FetchKey(log, offset), wait);
      }
      if (cached != null) {
        return cached;
      }
      requireExists(log);
      if (deadline.hasPassed()) {
        throw ErrorCode.ENGINE_UNAVAILABLE.because(
            "The leader of " + log.partition() + " did not answer in time. Try again shortly.");
      }
    }
  }

  private @Nullable CachedBatch fetchOrShare(FetchKey start, Duration wait) {
    var mine = new CompletableFuture<Boolean>();
    CompletableFuture<Boolean> other = inFlight.putIfAbsent(start, mine);
    if (other != null) {
      KafkaFailures.isDoneWithin(other, wait);
      return cache.find(start.log(), start.offset());
    }
    try {
      List<CachedBatch> batches = fetchers.fetch(start.log(), start.offset(), wait);
      cache.add(batches, System.nanoTime());
      return batches.isEmpty() ? null : batches.get(0);
    } catch (OffsetOutOfRangeException e) {
      TopicPartition partition = start.log().partition();
      metadata.load(partition.topic());
      requireExists(start.log());
      throw offsets.watermarks(partition).outOfRange(partition, start.offset());
    } catch (KafkaException e) {
      throw KafkaFailures.of(e);
    } finally {
      inFlight.remove(start);
      mine.complete(true);
    }
  }

  private void prefetchAfter(TopicIdAndPartition log, RecordSlice slice) {
    try {
      visitNextSlice(slice, offset -> prefetchers.isShutdown() ? null : batchAt(log, offset));
    } catch (SluiceException e) {
      // The next read fails in the same way, and reports it to its client.
    } finally {
      prefetching.remove(log);
    }
  }

  /** Visits the batches that the next slice would take, and says whether all were there. */
  private static boolean visitNextSlice(
      RecordSlice slice, Function<Long, @Nullable CachedBatch> batches) {
    long records = Math.max(slice.count(), MIN_PREFETCH_RECORDS);
    long bytes = MAX_PREFETCH_BYTES;
    long offset = slice.nextOffset();
    while (offset < slice.highWatermark() && records >= 0 && bytes > 0) {
      CachedBatch cached = batches.apply(offset);
      if (cached == null) {
        return false;
      }
      records -= Math.min(BatchFormat.recordCount(cached.batch()), cached.next() - offset);
      bytes -= cached.batch().remaining();
      offset = cached.next();
    }
    return true;
  }

  private void requireExists(TopicIdAndPartition log) {
    if (!metadata.get(log.partition()).topic().id().equals(log.topicId())
        && !metadata.load(log.topic()).topic().id().equals(log.topicId())) {
      throw ErrorCode.TOPIC_NOT_FOUND.because(
          "Topic '" + log.topic() + "' was deleted and created again. Read it from its start.");
    }
  }

  private record FetchKey(TopicIdAndPartition log, long offset) {}
}
