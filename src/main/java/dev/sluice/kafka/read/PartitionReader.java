package dev.sluice.kafka.read;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Slice;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.TopicPartition;
import dev.sluice.kafka.client.Clients;
import dev.sluice.kafka.client.Failures;
import dev.sluice.kafka.topic.Catalog;
import dev.sluice.kafka.topic.Offsets;
import dev.sluice.record.SliceBuilder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** Cuts slices from what was read ahead, and fetches what was not. */
final class PartitionReader {
  private final Catalog catalog;
  private final Offsets offsets;
  private final ReadAhead readAhead;
  private final FetcherPool fetchers;

  /** Fetches under way, so that readers at one offset share one. */
  private final Map<Start, CompletableFuture<Boolean>> underWay = new ConcurrentHashMap<>();

  PartitionReader(Catalog catalog, Offsets offsets, ReadAhead readAhead, FetcherPool fetchers) {
    this.catalog = catalog;
    this.offsets = offsets;
    this.readAhead = readAhead;
    this.fetchers = fetchers;
  }

  /** Fills a slice. It goes on to the record after the last, so as to pass the markers between. */
  Slice read(LogId log, SliceBuilder slice) {
    requireExists(log);
    try {
      while (!slice.isComplete()) {
        stretchAt(log, slice.nextOffset()).addTo(slice);
      }
    } catch (SluiceException e) {
      if (slice.isEmpty()) { // Else the next read meets it.
        throw e;
      }
    }
    return slice.build(log.partition());
  }

  /** The stretch that holds an offset before the end, from memory if it is there. */
  Stretch stretchAt(LogId log, long offset) {
    long deadline = System.nanoTime() + Clients.PATIENCE.toNanos() / 2;
    // A consumer goes back to the pool between attempts, so a dead leader's readers cannot keep
    // all.
    for (Duration wait = Failures.GLANCE; ; wait = wait.plus(Failures.GLANCE)) {
      Stretch stretch = readAhead.find(log, offset);
      if (stretch == null) {
        catalog.get(log.partition()).requireLeader(log.partition().partition());
        stretch = fetchOrShare(new Start(log, offset), wait);
      }
      if (stretch != null) {
        return stretch;
      }
      requireExists(log);
      if (System.nanoTime() - deadline > 0) {
        throw ErrorCode.ENGINE_UNAVAILABLE.because(
            "The leader of " + log.partition() + " did not answer in time. Try again shortly.");
      }
    }
  }

  private @Nullable Stretch fetchOrShare(Start start, Duration wait) {
    var mine = new CompletableFuture<Boolean>();
    CompletableFuture<Boolean> other = underWay.putIfAbsent(start, mine);
    if (other != null) {
      Failures.isDoneWithin(other, wait);
      return readAhead.find(start.log(), start.offset());
    }
    try {
      List<Stretch> stretches = fetchers.fetch(start.log(), start.offset(), wait);
      readAhead.add(stretches, System.nanoTime());
      return stretches.isEmpty() ? null : stretches.get(0);
    } catch (OffsetOutOfRangeException e) {
      TopicPartition partition = start.log().partition();
      catalog.load(partition.topic());
      requireExists(start.log());
      throw offsets.marks(partition).outOfRange(partition, start.offset());
    } catch (KafkaException e) {
      throw Failures.of(e);
    } finally {
      underWay.remove(start);
      mine.complete(true);
    }
  }

  private void requireExists(LogId log) {
    if (!catalog.get(log.partition()).topic().id().equals(log.topicId())
        && !catalog.load(log.topic()).topic().id().equals(log.topicId())) {
      throw ErrorCode.TOPIC_NOT_FOUND.because(
          "Topic '" + log.topic() + "' was deleted and created again. Read it from its start.");
    }
  }

  private record Start(LogId log, long offset) {}
}
