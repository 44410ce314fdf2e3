package dev.sluice.coordinator;

import dev.sluice.coordinator.rows.RowEdits;
import dev.sluice.engine.PartitionOffset;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** The write of a transaction, as the group whose offsets it carries sees it. */
public interface TransactionEntry {
  /**
   * Queues the entry without blocking, or throws its refusal.
   *
   * @param commit moves the group's offsets for good, so it is called once nothing can refuse
   */
  CompletableFuture<Void> queue(Supplier<Commit> commit);

  /** The offsets that were committed, and the rows that the entry must carry. */
  record Commit(List<PartitionOffset> offsets, RowEdits rows) {}
}
