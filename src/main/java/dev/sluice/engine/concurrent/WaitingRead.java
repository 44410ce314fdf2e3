package dev.sluice.engine.concurrent;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.sluice.engine.FetchOptions;
import dev.sluice.engine.OffsetQuery;
import dev.sluice.engine.Reads;
import dev.sluice.engine.RecordSlice;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/**
 * A read of one partition that found nothing, on either engine. It is a watch and a timer, and
 * holds no thread and no memory for records. It reads again when the partition has grown.
 */
public final class WaitingRead {
  private final CompletableFuture<RecordSlice> result = new CompletableFuture<>();
  private final WakeLoop loop = new WakeLoop(Runnable::run, this::attempt);
  private final AtomicLong knownEnd = new AtomicLong();
  private final OffsetQuery from;
  private final FetchOptions fetch;
  private final Function<OffsetQuery, RecordSlice> read;
  private final WorkerPool workers;
  private volatile long nextOffset;
  private volatile boolean stopWaiting;

  private WaitingRead(
      OffsetQuery from,
      FetchOptions fetch,
      Function<OffsetQuery, RecordSlice> read,
      WorkerPool workers) {
    this.from = from;
    this.fetch = fetch;
    this.read = read;
    this.workers = workers;
  }

  /**
   * Reads on this thread, and waits if that finds no record. Cancelling the future ends the wait.
   *
   * @param read may block. Later reads run on the workers
   * @param watch has the engine call {@link #reached} and {@link #stopWaiting}, also for what
   *     happened before the watch began
   */
  public static CompletableFuture<RecordSlice> readOrWait(
      OffsetQuery from,
      FetchOptions fetch,
      Function<OffsetQuery, RecordSlice> read,
      Function<WaitingRead, Reads.Watch> watch,
      WorkerPool workers,
      ScheduledExecutorService timers) {
    RecordSlice slice = read.apply(from);
    if (slice.count() > 0 || fetch.waitMs() == 0) {
      return CompletableFuture.completedFuture(slice);
    }
    var waiting = new WaitingRead(from, fetch, read, workers);
    waiting.waitAfter(slice);
    ScheduledFuture<?> timer = timers.schedule(waiting::stopWaiting, fetch.waitMs(), MILLISECONDS);
    Reads.Watch watching = watch.apply(waiting);
    var unused =
        waiting.result.whenComplete(
            (found, failure) -> {
              watching.close();
              timer.cancel(false);
            });
    return waiting.result;
  }

  /** Says that the partition can be read up to this offset. It never blocks. */
  public void reached(long end) {
    knownEnd.accumulateAndGet(end, Math::max);
    loop.wake();
  }

  /** Makes the next read the last, since the time is up or the partition is deleted. */
  public void stopWaiting() {
    stopWaiting = true;
    loop.wake();
  }

  private void waitAfter(RecordSlice empty) {
    fetch.memory().giveBack();
    nextOffset = empty.nextOffset();
    loop.wake(); // The read may have stopped short of the known end, which is not announced again.
    loop.resume();
  }

  private boolean attempt() {
    boolean last = stopWaiting;
    long offset = nextOffset;
    if (result.isDone() || (!last && knownEnd.get() <= offset)) {
      return true;
    }
    OffsetQuery at = from instanceof OffsetQuery.Earliest ? from : new OffsetQuery.AtOffset(offset);
    var unused =
        Futures.attempt(() -> workers.query(() -> read.apply(at)))
            .whenComplete(
                (slice, failure) -> {
                  if (failure != null) {
                    result.completeExceptionally(Futures.causeOf(failure));
                  } else if (last || slice.count() > 0 || slice.nextOffset() == offset) {
                    result.complete(slice);
                  } else {
                    waitAfter(slice); // Only transaction markers or aborted records have come.
                  }
                });
    return false;
  }
}
