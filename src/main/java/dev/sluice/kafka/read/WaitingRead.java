package dev.sluice.kafka.read;

import dev.sluice.engine.Slice;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;

/** A read that found nothing: a listener and a timer, and no thread. */
final class WaitingRead implements Tail.Listener {
  private final CompletableFuture<Slice> answer = new CompletableFuture<>();
  private final Function<Long, Slice> read;
  private final Executor resume;

  /** Whether a thread is reading, or about to. */
  private boolean reading;

  private long offset;
  private long end;
  private boolean over;

  /** The function reads from an offset. It runs on {@code resume}. */
  WaitingRead(long offset, Function<Long, Slice> read, Executor resume) {
    this.offset = offset;
    this.read = read;
    this.resume = resume;
  }

  CompletableFuture<Slice> answer() {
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
    resume.execute(() -> attempt(from, last));
  }

  private void attempt(long from, boolean last) {
    try {
      Slice slice = read.apply(from);
      if (last || slice.count() > 0 || slice.nextOffset() == from) {
        answer.complete(slice);
        return;
      }
      synchronized (this) { // Only markers and aborted records have come.
        offset = slice.nextOffset();
        reading = false;
      }
      wakeIfDue();
    } catch (RuntimeException e) {
      answer.completeExceptionally(e);
    }
  }
}
