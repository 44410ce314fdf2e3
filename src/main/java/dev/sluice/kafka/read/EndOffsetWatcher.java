package dev.sluice.kafka.read;

import static java.util.Objects.requireNonNull;

import dev.sluice.engine.Reads;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.TopicPartition;
import dev.sluice.engine.concurrent.WorkerPool;
import dev.sluice.kafka.client.KafkaClients;
import dev.sluice.kafka.client.KafkaFailures;
import dev.sluice.kafka.topics.KafkaTopics;
import dev.sluice.kafka.topics.PartitionOffsetLookup;
import dev.sluice.kafka.topics.TopicMetadataCache;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One thread and one consumer that wait at the end of every watched partition. New records go to
 * the {@link FetchCache} before any listener is called, so the reads that wake need no fetch of
 * their own. The consumer never reads through a backlog: it jumps to the end.
 */
final class EndOffsetWatcher implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(EndOffsetWatcher.class);

  /**
   * How long a broker holds a fetch. A newly watched partition joins the next fetch, so this bounds
   * its delay.
   */
  private static final int BROKER_WAIT_MS = 100;

  /** A partition stays watched between one waiting read and the next. */
  private static final long LINGER_NANOS = TimeUnit.SECONDS.toNanos(30);

  private static final long RETRY_MS = 500;

  private final KafkaClients clients;
  private final TopicMetadataCache metadata;
  private final PartitionOffsetLookup offsets;
  private final FetchCache cache;
  private final Map<TopicIdAndPartition, WatchedEnd> watched = new ConcurrentHashMap<>();
  private final AtomicBoolean changed = new AtomicBoolean();
  private final Thread thread = WorkerPool.daemonThreads("kafka-ends").newThread(this::run);
  private volatile @Nullable PooledKafkaConsumer fetcher;
  private volatile boolean closed;

  // Only the thread uses these. A partition is in the first until its end is known.
  private final Map<TopicIdAndPartition, CompletableFuture<Long>> asked = new HashMap<>();
  private final Map<TopicIdAndPartition, Long> followed = new HashMap<>();

  EndOffsetWatcher(KafkaClients clients, KafkaTopics topics, FetchCache cache) {
    this.clients = clients;
    this.metadata = topics.metadata();
    this.offsets = topics.offsets();
    this.cache = cache;
    thread.start();
  }

  /**
   * Reports a partition's end once it is known and whenever it grows, and its deletion. The
   * listeners run with no lock held, must not block, and may get the same event twice.
   */
  Reads.Watch watch(TopicIdAndPartition log, LongConsumer onEnd, Runnable onDelete) {
    var listener = new EndListener(onEnd, onDelete);
    WatchedEnd watchedEnd =
        watched.compute(
            log,
            (key, known) -> {
              WatchedEnd chosen = known == null ? new WatchedEnd() : known;
              chosen.listeners.add(listener);
              return chosen;
            });
    Long end = watchedEnd.end;
    if (end == null) {
      review();
    } else {
      onEnd.accept(end);
    }
    return () -> watchedEnd.remove(listener);
  }

  /** Has the thread look at once for partitions that are new or gone. */
  void review() {
    if (!changed.getAndSet(true)) {
      PooledKafkaConsumer polling = fetcher;
      if (polling != null) {
        polling.wake();
      }
      LockSupport.unpark(thread);
    }
  }

  @Override
  public void close() {
    closed = true;
    review();
    try {
      thread.join(KafkaClients.CALL_TIMEOUT.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void run() {
    long reviewedNanos = System.nanoTime();
    while (!closed) {
      try {
        long now = System.nanoTime();
        if (changed.getAndSet(false)
            || now - reviewedNanos > KafkaFailures.CHECK_INTERVAL.toNanos()) {
          reviewedNanos = now;
          update(now);
        }
        poll();
      } catch (WakeupException e) {
        changed.set(true);
      } catch (OffsetOutOfRangeException e) {
        askAgain(log -> e.partitions().contains(log.kafka()), 0);
      } catch (TopicAuthorizationException e) {
        askAgain(log -> e.unauthorizedTopics().contains(log.topic()), RETRY_MS);
      } catch (RuntimeException e) {
        if (!(e instanceof KafkaException || e instanceof SluiceException)) {
          LOG.error("Watching the ends of partitions failed", e);
        }
        closeFetcher();
        askAgain(log -> true, RETRY_MS);
      }
    }
    closeFetcher();
  }

  private void poll() {
    PooledKafkaConsumer polling = fetcher;
    if (changed.get()) {
      return;
    }
    if (polling == null || followed.isEmpty()) {
      LockSupport.parkNanos(KafkaFailures.CHECK_INTERVAL.toNanos());
      return;
    }
    polling
        .poll(KafkaFailures.CHECK_INTERVAL)
        .forEach(
            (log, batches) -> {
              cache.add(batches, System.nanoTime());
              long end = polling.endOf(log);
              polling.seek(log, end);
              follow(log, end);
            });
  }

  private void update(long now) {
    for (TopicIdAndPartition log : watched.keySet()) {
      if (!isWanted(log, now)) {
        asked.remove(log);
        followed.remove(log);
      } else if (!followed.containsKey(log)) {
        followOnceKnown(log);
      }
    }
    PooledKafkaConsumer current = fetcher;
    if (watched.isEmpty()
        || (current != null && !followed.keySet().stream().allMatch(current::canRead))) {
      closeFetcher();
      current = null;
    }
    if (current == null && !followed.isEmpty()) {
      current = new PooledKafkaConsumer(clients, "ends", BROKER_WAIT_MS);
      fetcher = current;
    }
    if (current != null) {
      current.moveTo(followed);
    }
  }

  /**
   * A topic that seems deleted keeps its listeners, since the cached metadata may predate its
   * creation.
   */
  private boolean isWanted(TopicIdAndPartition log, long now) {
    boolean gone = metadata.isDeleted(log.topic(), log.topicId());
    long cutoff = gone ? now : now - LINGER_NANOS;
    WatchedEnd watchedEnd =
        watched.computeIfPresent(log, (key, old) -> old.isUnwatchedSince(cutoff) ? null : old);
    if (watchedEnd != null && gone) {
      watchedEnd.listeners.forEach(listener -> listener.onDelete().run());
    }
    return watchedEnd != null && !gone;
  }

  private void followOnceKnown(TopicIdAndPartition log) {
    CompletableFuture<Long> answer = asked.get(log);
    if (answer == null || answer.isCompletedExceptionally()) {
      ask(log, answer == null ? 0 : RETRY_MS);
    } else if (answer.isDone()) {
      asked.remove(log);
      follow(log, answer.join());
    }
  }

  private void follow(TopicIdAndPartition log, long end) {
    followed.put(log, end);
    requireNonNull(watched.get(log)).reach(end);
  }

  private void askAgain(Predicate<TopicIdAndPartition> which, long delayMs) {
    for (TopicIdAndPartition log : followed.keySet().stream().filter(which).toList()) {
      followed.remove(log);
      ask(log, delayMs);
    }
    changed.set(true);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A failure is found at the next review.
  private void ask(TopicIdAndPartition log, long delayMs) {
    CompletableFuture<Long> answer =
        new CompletableFuture<TopicPartition>()
            .completeOnTimeout(log.partition(), delayMs, TimeUnit.MILLISECONDS)
            .thenCompose(offsets::stableEndAsync);
    asked.put(log, answer);
    answer.thenRun(this::review);
  }

  private void closeFetcher() {
    PooledKafkaConsumer old = fetcher;
    fetcher = null;
    if (old != null) {
      old.close();
    }
  }

  private record EndListener(LongConsumer onEnd, Runnable onDelete) {}

  /** The highest end reported for one partition, and the listeners that wait for it to move. */
  private static final class WatchedEnd {
    private final Set<EndListener> listeners = ConcurrentHashMap.newKeySet();
    private volatile @Nullable Long end;
    private volatile long lastLeftNanos = System.nanoTime();

    void remove(EndListener listener) {
      lastLeftNanos = System.nanoTime();
      listeners.remove(listener);
    }

    boolean isUnwatchedSince(long nanos) {
      return listeners.isEmpty() && lastLeftNanos - nanos < 0;
    }

    void reach(long offset) {
      Long before = end;
      if (before == null || offset > before) {
        end = offset;
        listeners.forEach(listener -> listener.onEnd().accept(offset));
      }
    }
  }
}
