package dev.sluice.embedded.read;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.sluice.embedded.log.PartitionLog;
import dev.sluice.embedded.topics.TopicCatalog;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.FetchOptions;
import dev.sluice.engine.OffsetQuery;
import dev.sluice.engine.Reads;
import dev.sluice.engine.RecordSlice;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.Topic;
import dev.sluice.engine.TopicPartition;
import dev.sluice.engine.concurrent.Futures;
import dev.sluice.engine.concurrent.WorkerPool;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;

/** Reads of one partition. One that has to wait is a watcher and a timer, and no thread. */
public final class EmbeddedReads implements Reads {
  private final TopicCatalog catalog;
  private final ScheduledExecutorService timers;
  private final WorkerPool readers;

  public EmbeddedReads(TopicCatalog catalog, ScheduledExecutorService timers, WorkerPool readers) {
    this.readers = readers;
    this.catalog = catalog;
    this.timers = timers;
  }

  @Override
  public CompletableFuture<RecordSlice> read(
      TopicPartition partition, OffsetQuery from, FetchOptions fetch) {
    PartitionLog log = catalog.log(partition);
    return readers.startQuery(() -> readOrWait(log, from, fetch));
  }

  @Override
  public CompletableFuture<Long> offsetOf(TopicPartition partition, OffsetQuery place) {
    PartitionLog log = catalog.log(partition);
    return readers.query(() -> log.offsetOf(place));
  }

  @Override
  public Watch watch(Topic topic, int partition, Runnable onChange) {
    return catalog.log(new TopicPartition(topic.name(), partition)).watch(onChange);
  }

  private CompletableFuture<RecordSlice> readOrWait(
      PartitionLog log, OffsetQuery from, FetchOptions fetch) {
    RecordSlice slice = read(log, from, fetch);
    if (slice.count() > 0 || fetch.waitMs() == 0) {
      return completedFuture(slice);
    }
    fetch.memory().giveBack();
    OffsetQuery end =
        from instanceof OffsetQuery.Earliest ? from : new OffsetQuery.AtOffset(slice.nextOffset());
    CompletableFuture<Void> grown = grownPast(log, slice.nextOffset(), fetch.waitMs());
    return Futures.cancelling(
        grown, grown.thenCompose(woken -> readers.query(() -> read(log, end, fetch))));
  }

  private static RecordSlice read(PartitionLog log, OffsetQuery from, FetchOptions fetch) {
    while (true) {
      long offset =
          from instanceof OffsetQuery.AtOffset given ? given.offset() : log.offsetOf(from);
      try {
        return log.read(offset, fetch.maxRecords(), fetch.borrowBytes(), true);
      } catch (SluiceException e) {
        // Retention may pass the place between finding and reading it. It is then found again.
        if (e.code() != ErrorCode.OFFSET_OUT_OF_RANGE || from instanceof OffsetQuery.AtOffset) {
          throw e;
        }
      }
    }
  }

  /** Completes once the log reaches past the offset, or is deleted, or the time is up. */
  @SuppressWarnings("FutureReturnValueIgnored") // The stages only start and clean up.
  private CompletableFuture<Void> grownPast(PartitionLog log, long offset, int waitMs) {
    var grown = new CompletableFuture<Void>();
    Runnable wake = () -> grown.complete(null);
    Runnable check =
        () -> {
          if (log.highWatermark() > offset || log.isClosed()) {
            wake.run();
          }
        };
    ScheduledFuture<?> timer = timers.schedule(wake, waitMs, TimeUnit.MILLISECONDS);
    Watch watch = log.watch(check);
    grown.whenComplete(
        (none, cancelled) -> {
          watch.close();
          timer.cancel(false);
        });
    check.run(); // A record may have come before the watch began.
    return grown;
  }
}
