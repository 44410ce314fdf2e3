package dev.sluice.embedded;

import dev.sluice.embedded.storage.Catalog;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Fetch;
import dev.sluice.engine.Place;
import dev.sluice.engine.Reads;
import dev.sluice.engine.Slice;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.TopicPartition;
import dev.sluice.log.PartitionLog;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/** Reads of one partition. One that has to wait is a watcher and a timer, and no thread. */
final class EmbeddedReads implements Reads {
  private final Catalog catalog;
  private final ScheduledExecutorService timers;

  EmbeddedReads(Catalog catalog, ScheduledExecutorService timers) {
    this.catalog = catalog;
    this.timers = timers;
  }

  @Override
  public CompletableFuture<Slice> read(
      TopicPartition partition, Place from, Fetch fetch, Executor resume) {
    PartitionLog log = catalog.log(partition);
    Slice slice = read(log, from, fetch);
    if (slice.count() > 0 || fetch.waitMs() == 0) {
      return CompletableFuture.completedFuture(slice);
    }
    Place end = from instanceof Place.Earliest ? from : new Place.Offset(slice.nextOffset());
    return woken(log, slice.nextOffset(), fetch.waitMs(), resume, () -> read(log, end, fetch));
  }

  @Override
  public long offsetOf(TopicPartition partition, Place place) {
    return catalog.log(partition).offsetOf(place);
  }

  @Override
  public Watch watch(TopicPartition partition, Runnable onChange) {
    return catalog.log(partition).watch(onChange);
  }

  private static Slice read(PartitionLog log, Place from, Fetch fetch) {
    while (true) {
      long offset = from instanceof Place.Offset given ? given.offset() : log.offsetOf(from);
      try {
        return log.read(offset, fetch.maxRecords(), fetch.maxBytes(), true);
      } catch (SluiceException e) {
        // Retention may pass the place between finding and reading it. It is then found again.
        if (e.code() != ErrorCode.OFFSET_OUT_OF_RANGE || from instanceof Place.Offset) {
          throw e;
        }
      }
    }
  }

  /** Runs the read once the log reaches past the offset, or is deleted, or the time is up. */
  @SuppressWarnings("FutureReturnValueIgnored") // The stages only start and clean up.
  private CompletableFuture<Slice> woken(
      PartitionLog log, long offset, int waitMs, Executor resume, Supplier<Slice> read) {
    var answer = new CompletableFuture<Slice>();
    var awake = new AtomicBoolean();
    Runnable wake =
        () -> {
          if (!awake.getAndSet(true)) {
            answer.completeAsync(read, resume);
          }
        };
    Runnable check =
        () -> {
          if (log.highWatermark() > offset || log.isClosed()) {
            wake.run();
          }
        };
    ScheduledFuture<?> timer = timers.schedule(wake, waitMs, TimeUnit.MILLISECONDS);
    Watch watch = log.watch(check);
    answer.whenComplete(
        (slice, failure) -> {
          watch.close();
          timer.cancel(false);
        });
    check.run(); // A record may have come before the watch began.
    return answer;
  }
}
