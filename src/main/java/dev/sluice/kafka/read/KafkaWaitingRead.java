package dev.sluice.kafka.read;

import dev.sluice.engine.ReadMemory;
import dev.sluice.engine.RecordSlice;
import dev.sluice.engine.concurrent.Futures;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** A read that found nothing: a listener and a timer, and no thread. */
final class KafkaWaitingRead implements WatchedEnd.EndListener {
  private final CompletableFuture<RecordSlice> answer = new CompletableFuture<>();
  private final LongFunction<CompletableFuture<RecordSlice>> read;
  private final ReadMemory memory;

  /** Whether a thread is reading, or about to. */
  private boolean reading;

  private long offset;
  private long end;
  private boolean over;

  /** The function reads from an offset. It does not block. */
  KafkaWaitingRead(
      long offset, LongFunction<CompletableFuture<RecordSlice>> read, ReadMemory memory) {
    this.offset = offset;
    this.read = read;
    this.memory = memory;
  }

  CompletableFuture<RecordSlice> answer() {
    return answer;
  }

  @Override
  public void reached(long newEnd) {
    synchronized (this) {
      end = Math.max(end, newEnd);
    }
    wakeIfDue();
  }

  @Override
  public void deleted() {
    finish();
  }

  /** Has the next read answer, whatever it finds. */
  void finish() {
    synchronized (this) {
      over = true;
    }
    wakeIfDue();
  }

  private void wakeIfDue() {
    long from;
    boolean last;
    synchronized (this) {
      if (reading || (!over && end <= offset)) {
        return;
      }
      reading = true;
      from = offset;
      last = over;
    }
    var unused =
        Futures.attempt(() -> read.apply(from))
            .thenAccept(slice -> take(slice, from, last))
            .exceptionally(this::fail);
  }

  private void take(RecordSlice slice, long from, boolean last) {
    if (last || slice.count() > 0 || slice.nextOffset() == from) {
      answer.complete(slice);
      return;
    }
    memory.giveBack(); // Only markers and aborted records have come.
    synchronized (this) {
      offset = slice.nextOffset();
      reading = false;
    }
    wakeIfDue();
  }

  private @Nullable Void fail(Throwable failure) {
    answer.completeExceptionally(Futures.causeOf(failure));
    return null;
  }
}
