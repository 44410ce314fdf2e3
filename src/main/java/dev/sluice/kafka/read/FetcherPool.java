package dev.sluice.kafka.read;

import dev.sluice.kafka.client.KafkaClients;
import dev.sluice.kafka.client.KafkaFailures;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A bounded number of consumers, each on one partition and run by the thread that reads. A reader
 * gets the consumer whose position is its offset if there is one, since that has its next fetch in
 * flight already. The pool's monitor guards its fields, and is never held during a fetch.
 */
final class FetcherPool implements AutoCloseable {
  static final int SIZE = 32;

  private final KafkaClients clients;
  private final Semaphore permits = new Semaphore(SIZE, true);

  /** The longest unused comes first. */
  private final Deque<IdleFetcher> idle = new ArrayDeque<>();

  private int busy;
  private boolean closed;

  FetcherPool(KafkaClients clients) {
    this.clients = clients;
  }

  /**
   * The batches from an offset on, or none if nothing came in time.
   *
   * @throws KafkaException as the consumer does
   */
  List<CachedBatch> fetch(TopicIdAndPartition log, long offset, Duration wait) {
    if (!KafkaFailures.acquire(permits, 1, wait)) {
      return List.of();
    }
    PooledKafkaConsumer fetcher = take(log, offset);
    boolean sound = false;
    boolean behind = false;
    try {
      if (fetcher != null && !fetcher.canRead(log)) {
        fetcher.close();
        fetcher = null;
      }
      if (fetcher == null) {
        fetcher = new PooledKafkaConsumer(clients, "read", 0);
      }
      fetcher.moveTo(Map.of(log, offset));
      List<CachedBatch> batches = fetcher.poll(wait).getOrDefault(log, List.of());
      behind = !fetcher.isAt(log, fetcher.endOf(log));
      sound = true;
      return batches;
    } finally {
      boolean kept = giveBack(sound ? fetcher : null, log, behind);
      permits.release();
      if (!kept && fetcher != null) {
        fetcher.close();
      }
    }
  }

  synchronized boolean hasIdleOn(TopicIdAndPartition log) {
    return idle.stream().anyMatch(each -> each.log().equals(log));
  }

  /** Closes the idle consumers on a partition, with what they have fetched ahead. */
  void drop(TopicIdAndPartition log) {
    closeIdle(each -> each.log().equals(log));
  }

  void dropOlderThan(long nanos) {
    closeIdle(each -> each.sinceNanos() - nanos < 0);
  }

  @Override
  public void close() {
    synchronized (this) {
      closed = true;
    }
    closeIdle(each -> true);
  }

  /** A consumer to use, or null if one is to be made. */
  private synchronized @Nullable PooledKafkaConsumer take(TopicIdAndPartition log, long offset) {
    IdleFetcher choice = null;
    for (IdleFetcher each : idle) {
      if (each.fetcher().isAt(log, offset) || (choice == null && each.isSpareFor(log))) {
        choice = each;
      }
    }
    if (++busy + idle.size() > SIZE && choice == null) {
      choice = idle.getFirst();
    }
    if (choice == null) {
      return null;
    }
    idle.remove(choice);
    return choice.fetcher();
  }

  private synchronized boolean giveBack(
      @Nullable PooledKafkaConsumer fetcher, TopicIdAndPartition log, boolean behind) {
    busy--;
    return fetcher != null
        && !closed
        && idle.add(new IdleFetcher(fetcher, log, behind, System.nanoTime()));
  }

  private void closeIdle(Predicate<IdleFetcher> which) {
    List<IdleFetcher> chosen;
    synchronized (this) {
      chosen = idle.stream().filter(which).toList();
      idle.removeAll(chosen);
    }
    chosen.forEach(each -> each.fetcher().close());
  }

  private record IdleFetcher(
      PooledKafkaConsumer fetcher, TopicIdAndPartition log, boolean behind, long sinceNanos) {
    /** A consumer in the middle of a backlog is reserved for its reader for a moment. */
    boolean isSpareFor(TopicIdAndPartition wanted) {
      return log.equals(wanted)
          && (!behind || System.nanoTime() - sinceNanos > KafkaFailures.CHECK_INTERVAL.toNanos());
    }
  }
}
