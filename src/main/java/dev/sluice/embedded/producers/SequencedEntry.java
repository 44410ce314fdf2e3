package dev.sluice.embedded.producers;

import static java.util.Objects.requireNonNull;

import dev.sluice.coordinator.TransactionEntry;
import dev.sluice.coordinator.rows.RowEdits;
import dev.sluice.embedded.metadata.ProducerRow;
import dev.sluice.embedded.write.EntryRows;
import dev.sluice.embedded.write.JournaledStorage;
import dev.sluice.engine.Producers.WriteReceipt;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.WrittenOffsets;
import dev.sluice.record.ReceiptCodec;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The journal entry of one request whose sequence is the next. Used under its producer's lock. */
final class SequencedEntry implements TransactionEntry, EntryRows {
  private final JournaledStorage.WriteReservation room;
  private final ProducerRow next;

  private Supplier<Commit> makeCommit = SequencedEntry::noCommit;
  private @Nullable Commit commit;
  private @Nullable WriteReceipt receipt;
  private @Nullable CompletableFuture<WriteReceipt> answer;

  /**
   * An entry that is not queued yet.
   *
   * @param next the producer once this is written
   */
  SequencedEntry(JournaledStorage.WriteReservation room, ProducerRow next) {
    this.room = room;
    this.next = next;
  }

  static Commit noCommit() {
    return new Commit(List.of(), new RowEdits());
  }

  @Override
  public CompletableFuture<Void> queue(Supplier<Commit> commit) {
    makeCommit = commit;
    CompletableFuture<Void> write = room.append(this);
    WriteReceipt queued = receipt;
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
  public RowEdits rows(List<WrittenOffsets> written) {
    Commit made = requireNonNull(commit);
    receipt = new WriteReceipt(written, made.offsets(), false);
    long sequence = next.sequences().next() - 1;
    return next.putReceipt(next.put(made.rows()), sequence, ReceiptCodec.encode(receipt));
  }

  /** The receipt once it is durable. Only for an entry that was queued. */
  CompletableFuture<WriteReceipt> answer() {
    return requireNonNull(answer);
  }
}
