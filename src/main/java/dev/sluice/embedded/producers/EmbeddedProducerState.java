package dev.sluice.embedded.producers;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.sluice.embedded.metadata.ProducerRow;
import dev.sluice.engine.ProducerSequence;
import dev.sluice.engine.Producers.ProducerInfo;
import dev.sluice.engine.Producers.SequencedRequest;
import dev.sluice.engine.Producers.WriteReceipt;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.concurrent.Futures;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One producer's state in memory. Its row advances as soon as a write is queued, so that the next
 * sequence need not wait for the disk, but every response that depends on the row waits until that
 * write is durable. A queued write fails only when the engine stops all writing, so the row is
 * never rolled back.
 *
 * <p>Callers hold this object's lock.
 */
final class EmbeddedProducerState {
  /** By slot, the receipts that the store does not have yet. Each is cleared once it is applied. */
  private final AtomicReferenceArray<@Nullable CompletableFuture<WriteReceipt>> pendingReceipts =
      new AtomicReferenceArray<>(ProducerSequence.WINDOW);

  private ProducerRow row;
  private CompletableFuture<Void> lastWrite = completedFuture(null);
  private boolean removed;

  EmbeddedProducerState(ProducerRow row) {
    this.row = row;
  }

  ProducerRow row() {
    return row;
  }

  boolean isGone(long now) {
    return removed
        || (!ProducerSequence.isNamed(row.id())
            && now - row.lastUsedAt() >= ProducerSequence.UNNAMED_LIFE_MS);
  }

  CompletableFuture<ProducerInfo> view() {
    var view = new ProducerInfo(row.id(), row.sequences().epoch(), row.sequences().next());
    return lastWrite.thenApply(durable -> view);
  }

  /**
   * Checks the sequence. Returns null if it is the next, and otherwise the original receipt of a
   * retry, or a refusal.
   *
   * @param stored reads the original receipt from the store
   */
  @Nullable CompletableFuture<WriteReceipt> checkSequence(
      SequencedRequest request, Function<ProducerRow, CompletableFuture<WriteReceipt>> stored) {
    ProducerSequence.SequenceCheck verdict;
    try {
      verdict = row.sequences().check(request);
    } catch (SluiceException refusal) {
      return refuseAfter(lastWrite, () -> refusal);
    }
    if (verdict == ProducerSequence.SequenceCheck.NEXT) {
      return lastWrite.isCompletedExceptionally()
          ? refuseAfter(lastWrite, IllegalStateException::new)
          : null;
    }
    CompletableFuture<WriteReceipt> original =
        pendingReceipts.get(ProducerSequence.slotOf(request.sequence()));
    return original == null ? stored.apply(row) : original.thenApply(WriteReceipt::asDuplicate);
  }

  void opened(ProducerRow next, CompletableFuture<Void> write) {
    row = next;
    lastWrite = write;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A failed receipt stays, for the retries.
  void wrote(ProducerRow next, CompletableFuture<WriteReceipt> receipt) {
    int slot = ProducerSequence.slotOf(row.sequences().next());
    row = next;
    lastWrite = receipt.thenAccept(durable -> {});
    pendingReceipts.set(slot, receipt);
    receipt.thenRun(() -> pendingReceipts.compareAndSet(slot, receipt, null));
  }

  void removed() {
    removed = true;
  }

  /**
   * Refuses once the write that justifies the refusal is durable. If that write fails, the outcome
   * is unknown.
   */
  static <T> CompletableFuture<T> refuseAfter(
      CompletableFuture<Void> write, Supplier<RuntimeException> refusal) {
    return write
        .handle((durable, failure) -> failure == null ? refusal.get() : inDoubt(failure))
        .thenCompose(failure -> failedFuture(failure));
  }

  private static Throwable inDoubt(Throwable failure) {
    Throwable cause = Futures.causeOf(failure);
    return cause instanceof SluiceException refusal ? refusal.outcomeUnknown() : cause;
  }
}
