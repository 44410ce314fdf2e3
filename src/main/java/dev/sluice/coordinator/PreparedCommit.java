package dev.sluice.coordinator;

import dev.sluice.coordinator.rows.RowEdits;
import dev.sluice.engine.Consumers.Committed;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.Producers.CursorCommit;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * A transaction's cursor that has been checked, and whose group stays locked until this is closed.
 * Nothing can therefore refuse the commit any more. The thread that prepared it must close it, and
 * must not block meanwhile:
 *
 * <pre>
 * try (PreparedCommit commit = coordinator.prepare(cursor)) {
 *   // check whatever else may refuse the transaction
 *   AppliedCommit applied = commit.apply();
 *   commit.queuedAs(queue(records, applied.rows()));
 * }
 * </pre>
 *
 * Closing it without {@link #apply} commits nothing.
 */
public final class PreparedCommit implements AutoCloseable {
  private final GroupRunner runner;
  private final CursorCommit commit;

  /** One time for both steps, so that no timeout can fall between them. */
  private final long now;

  /** The offsets that were committed, and the rows that the transaction must write. */
  public record AppliedCommit(List<PartitionOffset> offsets, RowEdits rows) {}

  PreparedCommit(Coordinator coordinator, CursorCommit commit) {
    this.commit = commit;
    runner = coordinator.lockGroupOf(commit.consumer());
    now = coordinator.clock.now();
    try {
      runner.machine().authorizeUse(commit.consumer(), commit.guard());
      runner.machine().commits.checkTransaction(commit.consumer(), commit.cursor(), now);
      // Rows of this group that a full disk refused must be queued before the transaction's.
      coordinator.writer.catchUp();
    } catch (RuntimeException | Error e) {
      close();
      throw e;
    }
  }

  /** Moves the group's offsets in memory. That cannot be undone. */
  public AppliedCommit apply() {
    Committed committed = runner.machine().commits.cursor(commit.consumer(), commit.cursor(), now);
    return new AppliedCommit(committed.offsets(), runner.takeRowsForTransaction());
  }

  /** Names the write that has the rows. The group's responses wait for it from here on. */
  public void queuedAs(CompletableFuture<Void> write) {
    runner.transactionQueued(write);
  }

  @Override
  public void close() {
    runner.stepAndUnlock((group, later) -> true);
  }
}
