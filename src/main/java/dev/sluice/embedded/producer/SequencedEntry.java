package dev.sluice.embedded.producer;

import static java.util.Objects.requireNonNull;

import dev.sluice.coordinator.TransactionEntry;
import dev.sluice.embedded.storage.Rider;
import dev.sluice.embedded.storage.Storage;
import dev.sluice.engine.Producers.Receipt;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.Written;
import dev.sluice.record.Receipts;
import dev.sluice.store.Edits;
import dev.sluice.store.ProducerRow;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The journal entry of one request whose sequence is the next. Used under its producer's lock. */
final class SequencedEntry implements TransactionEntry, Rider {
  private final Storage.Room room;
  private final ProducerRow next;

  private Supplier<Commit> makeCommit = SequencedEntry::noCommit;
  private @Nullable Commit commit;
  private @Nullable Receipt receipt;
  private @Nullable CompletableFuture<Receipt> answer;

  /**
   * An entry that is not queued yet.
   *
   * @param next the producer once this is written
   */
  SequencedEntry(Storage.Room room, ProducerRow next) {
    this.room = room;
    this.next = next;
  }

  static Commit noCommit() {
    return new Commit(List.of(), new Edits());
  }

  @Override
  public CompletableFuture<Void> queue(Supplier<Commit> commit) {
    makeCommit = commit;
    CompletableFuture<Void> write = room.append(this);
    Receipt queued = receipt;
    if (queued == null) {
      SluiceException.await(write); // It has failed already.
    }
    answer = write.thenApply(durable -> requireNonNull(queued));
    return write;
  }

  @Override
  public void accepted() {
    commit = makeCommit.get();
  }

  @Override
  public Edits rows(List<Written> written) {
    Commit made = requireNonNull(commit);
    receipt = new Receipt(written, made.offsets(), false);
    long sequence = next.sequences().next() - 1;
    return next.putReceipt(next.put(made.rows()), sequence, Receipts.encode(receipt));
  }

  /** The receipt once it is durable. Only for an entry that was queued. */
  CompletableFuture<Receipt> answer() {
    return requireNonNull(answer);
  }
}
