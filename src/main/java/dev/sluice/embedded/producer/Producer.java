package dev.sluice.embedded.producer;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.sluice.engine.Producers.Attempt;
import dev.sluice.engine.Producers.Receipt;
import dev.sluice.engine.Producers.View;
import dev.sluice.engine.Sequences;
import dev.sluice.engine.SluiceException;
import dev.sluice.store.ProducerRow;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One producer. Its row moves on as soon as a write is queued, so that the next sequence need not
 * wait for the disk; whatever is said about the row waits until that write is durable. A queued
 * write fails only when the engine stops writing for good, so the row never has to move back.
 *
 * <p>Callers hold its monitor.
 */
final class Producer {
  /** By slot, the receipts that the store does not have yet. The journal's thread clears them. */
  private final AtomicReferenceArray<@Nullable CompletableFuture<Receipt>> unsettled =
      new AtomicReferenceArray<>(Sequences.WINDOW);

  private ProducerRow row;
  private CompletableFuture<Void> lastWrite = completedFuture(null);
  private boolean removed;

  Producer(ProducerRow row) {
    this.row = row;
  }

  ProducerRow row() {
    return row;
  }

  boolean isGone(long now) {
    return removed
        || (!Sequences.isNamed(row.id()) && now - row.lastUsedAt() >= Sequences.UNNAMED_LIFE_MS);
  }

  CompletableFuture<View> view() {
    var view = new View(row.id(), row.sequences().epoch(), row.sequences().next());
    return lastWrite.thenApply(durable -> view);
  }

  /**
   * The answer or refusal that the sequence decides, or null if the attempt is the next.
   *
   * @param stored reads the attempt's first receipt from the store
   */
  @Nullable CompletableFuture<Receipt> judge(
      Attempt attempt, Function<ProducerRow, CompletableFuture<Receipt>> stored) {
    Sequences.Verdict verdict;
    try {
      verdict = row.sequences().judge(attempt);
    } catch (SluiceException refusal) {
      return refuseAfter(lastWrite, () -> refusal);
    }
    if (verdict == Sequences.Verdict.NEXT) {
      return lastWrite.isCompletedExceptionally()
          ? refuseAfter(lastWrite, IllegalStateException::new)
          : null;
    }
    CompletableFuture<Receipt> original = unsettled.get(Sequences.slotOf(attempt.sequence()));
    return original == null ? stored.apply(row) : original.thenApply(Receipt::asDuplicate);
  }

  void opened(ProducerRow next, CompletableFuture<Void> write) {
    row = next;
    lastWrite = write;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A failed receipt stays, and answers the retries.
  void wrote(ProducerRow next, CompletableFuture<Receipt> receipt) {
    int slot = Sequences.slotOf(row.sequences().next());
    row = next;
    lastWrite = receipt.thenAccept(durable -> {});
    unsettled.set(slot, receipt);
    receipt.thenRun(() -> unsettled.compareAndSet(slot, receipt, null));
  }

  void removed() {
    removed = true;
  }

  /** A refusal that rests on a write. If that fails, nobody knows what the disk holds. */
  static <T> CompletableFuture<T> refuseAfter(
      CompletableFuture<Void> write, Supplier<RuntimeException> refusal) {
    return write
        .handle((durable, failure) -> failure == null ? refusal.get() : inDoubt(failure))
        .thenCompose(failure -> failedFuture(failure));
  }

  private static Throwable inDoubt(Throwable failure) {
    Throwable cause = failure.getCause() == null ? failure : failure.getCause();
    return cause instanceof SluiceException refusal ? refusal.outcomeUnknown() : cause;
  }
}
