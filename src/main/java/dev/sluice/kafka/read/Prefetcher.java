package dev.sluice.kafka.read;

import dev.sluice.engine.RecordSlice;
import dev.sluice.engine.SluiceException;
import dev.sluice.kafka.client.BackgroundTasks;
import dev.sluice.record.BatchFormat;
import dev.sluice.record.SliceBuilder;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Fetches what a reader with a backlog will ask for next, while its last response is being sent. It
 * does so only for a partition whose pooled consumer is still there from the read before. So a
 * single read prefetches nothing, and neither do reads of more partitions than the cache could
 * hold.
 */
final class Prefetcher implements AutoCloseable {
  private static final int THREADS = 2;
  private static final int MIN_RECORDS = 2_000;
  private static final int MAX_BYTES = 2 << 20;

  private final KafkaSliceReader reader;
  private final FetchCache cache;
  private final FetcherPool fetchers;
  private final Set<TopicIdAndPartition> busy = ConcurrentHashMap.newKeySet();
  private final ThreadPoolExecutor threads =
      new ThreadPoolExecutor(
          THREADS,
          THREADS,
          0,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(FetcherPool.SIZE),
          BackgroundTasks.threads("kafka-prefetch"));

  Prefetcher(KafkaSliceReader reader, FetchCache cache, FetcherPool fetchers) {
    this.reader = reader;
    this.cache = cache;
    this.fetchers = fetchers;
  }

  /** Fills a slice, and starts fetching about as many records again. */
  RecordSlice read(TopicIdAndPartition log, SliceBuilder builder) {
    boolean steady = busy.contains(log) || fetchers.hasIdleOn(log);
    RecordSlice slice = reader.read(log, builder);
    if (steady && slice.highWatermark() - slice.nextOffset() > MIN_RECORDS) {
      // A backlog is seldom read twice, so caching it would only burden the garbage collector.
      cache.drop(log, slice.fromOffset(), slice.nextOffset());
    }
    if (steady && !visitNextSlice(slice, offset -> cache.find(log, offset)) && busy.add(log)) {
      try {
        threads.execute(() -> fetchAfter(log, slice));
      } catch (RejectedExecutionException e) {
        busy.remove(log);
      }
    }
    return slice;
  }

  @Override
  public void close() {
    threads.shutdown();
  }

  private void fetchAfter(TopicIdAndPartition log, RecordSlice slice) {
    try {
      visitNextSlice(slice, offset -> threads.isShutdown() ? null : reader.batchAt(log, offset));
    } catch (SluiceException e) {
      // The next read fails in the same way, and reports it to its client.
    } finally {
      busy.remove(log);
    }
  }

  /** Visits the batches that the next slice would take, and says whether all were there. */
  private static boolean visitNextSlice(
      RecordSlice slice, Function<Long, @Nullable CachedBatch> batches) {
    long records = Math.max(slice.count(), MIN_RECORDS);
    long bytes = MAX_BYTES;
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
}
