package dev.sluice.kafka.read;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.RecordSlice;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.TopicPartition;
import dev.sluice.kafka.client.CallDeadline;
import dev.sluice.kafka.client.KafkaClients;
import dev.sluice.kafka.client.KafkaFailures;
import dev.sluice.kafka.topics.PartitionOffsetLookup;
import dev.sluice.kafka.topics.TopicMetadataCache;
import dev.sluice.record.SliceBuilder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** Builds slices from the {@link FetchCache}, and fetches what is not there. */
final class KafkaSliceReader {
  private final TopicMetadataCache metadata;
  private final PartitionOffsetLookup offsets;
  private final FetchCache cache;
  private final FetcherPool fetchers;

  /** Fetches under way, so that readers at one offset share one. */
  private final Map<FetchKey, CompletableFuture<Boolean>> inFlight = new ConcurrentHashMap<>();

  KafkaSliceReader(
      TopicMetadataCache metadata,
      PartitionOffsetLookup offsets,
      FetchCache cache,
      FetcherPool fetchers) {
    this.metadata = metadata;
    this.offsets = offsets;
    this.cache = cache;
    this.fetchers = fetchers;
  }

  /** Fills a slice. It goes on to the record after the last, so as to pass the markers between. */
  RecordSlice read(TopicIdAndPartition log, SliceBuilder slice) {
    requireExists(log);
    try {
      while (!slice.isComplete()) {
        batchAt(log, slice.nextOffset()).addTo(slice);
      }
    } catch (SluiceException e) {
      if (slice
          .isEmpty()) { // Otherwise return the records, and leave the failure to the next read.
        throw e;
      }
    }
    return slice.build(log.partition());
  }

  /** The batch that holds an offset below the end, from the cache if it is there. */
  CachedBatch batchAt(TopicIdAndPartition log, long offset) {
    CallDeadline deadline = CallDeadline.after(KafkaClients.CALL_TIMEOUT.dividedBy(2));
    // Each attempt returns its consumer, so the readers of a dead leader cannot drain the pool.
    for (Duration wait = KafkaFailures.CHECK_INTERVAL;
        ;
        wait = wait.plus(KafkaFailures.CHECK_INTERVAL)) {
      CachedBatch cached = cache.find(log, offset);
      if (cached == null) {
        metadata.get(log.partition()).requireLeader(log.partition().partition());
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

  private void requireExists(TopicIdAndPartition log) {
    if (!metadata.get(log.partition()).topic().id().equals(log.topicId())
        && !metadata.load(log.topic()).topic().id().equals(log.topicId())) {
      throw ErrorCode.TOPIC_NOT_FOUND.because(
          "Topic '" + log.topic() + "' was deleted and created again. Read it from its start.");
    }
  }

  private record FetchKey(TopicIdAndPartition log, long offset) {}
}
