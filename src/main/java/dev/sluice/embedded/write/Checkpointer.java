package dev.sluice.embedded.write;

import dev.sluice.coordinator.rows.RowEdits;
import dev.sluice.embedded.journal.Journal;
import dev.sluice.embedded.log.LogChangesSinceCheckpoint;
import dev.sluice.embedded.metadata.PartitionRowKey;
import dev.sluice.embedded.metadata.StoredCounter;
import dev.sluice.embedded.platform.StorageEnvironment;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.apache.commons.io.function.IORunnable;
import org.apache.commons.io.function.Uncheck;
import org.jspecify.annotations.Nullable;

/**
 * Makes checkpoints, which put what the journal holds durably into the segments and the store, so
 * that its files can be reused. One runs at a time:
 *
 * <ol>
 *   <li>Between rounds, the writer starts a new journal file and writes out the logs' tails.
 *   <li>While the writer carries on, the changed segments and their directories are synced.
 *   <li>Their sizes and the journal's sequence go into the store as one write, which is synced.
 *   <li>The old journal files are released.
 * </ol>
 *
 * A crash before the third step ends leaves the last checkpoint and all of the journal after it.
 * This object's lock guards the request and the running flag.
 */
final class Checkpointer {
  /** The journal grows by at most this many times the checkpoint size before one is due. */
  static final int MAX_SIZE_FACTOR = 4;

  private static final int LOGS_PER_CHECKPOINT = 250;

  private final StorageEnvironment platform;
  private final OpenDataDirectory data;
  private final Journal journal;
  private final WriteAdmission admission;
  private final Runnable wakeWriter;
  private final DiskFaults faults;

  private @Nullable CompletableFuture<Void> requested;
  private boolean running;
  private long lastBeganAt;

  Checkpointer(OpenDataDirectory data, WriteAdmission admission, Runnable wakeWriter) {
    this.data = data;
    this.platform = data.platform();
    this.journal = data.journal();
    this.faults = data.faults();
    this.admission = admission;
    this.wakeWriter = wakeWriter;
    this.lastBeganAt = platform.clock().millis();
  }

  /** Asks for a checkpoint that begins after this call. The caller must then wake the writer. */
  synchronized CompletableFuture<Void> request() {
    if (requested == null) {
      requested = new CompletableFuture<>();
    }
    return requested;
  }

  /** Begins a checkpoint if one is due. The writer thread calls this between rounds. */
  void beginIfDue() {
    CompletableFuture<Void> done = claimIfDue();
    if (done != null && !attempt(done, () -> begin(done))) {
      end();
    }
  }

  /** Whether a checkpoint should begin now. Only for the writer thread. */
  synchronized boolean isDue() {
    long sinceLast = Math.abs(platform.clock().millis() - lastBeganAt);
    boolean hasWork = journal.bytesInFile() > 0 || data.logs().changedCount() > 0;
    return !running
        && (requested != null
            || admission.needsCheckpoint()
            || journal.bytesInFile() >= dueBytes()
            || (hasWork && sinceLast >= data.options().checkpointInterval().toMillis()));
  }

  /** Each changed log costs a sync however little it has got, so many are given longer to fill. */
  private long dueBytes() {
    int factor = data.logs().changedCount() / LOGS_PER_CHECKPOINT + 1;
    return Math.min(factor, MAX_SIZE_FACTOR) * data.options().checkpointBytes();
  }

  private @Nullable CompletableFuture<Void> claimIfDue() {
    CompletableFuture<Void> done;
    synchronized (this) {
      if (!isDue()) {
        return null;
      }
      done = request();
      requested = null;
      if (faults.canWrite() && data.space().hasRoomFor(data.logs().tailBytes())) {
        running = true;
        lastBeganAt = platform.clock().millis();
        return done;
      }
    }
    done.completeExceptionally(faults.canWrite() ? data.space().refusal() : faults.refusal());
    return null;
  }

  private void begin(CompletableFuture<Void> done) throws IOException {
    journal.roll();
    long sequence = journal.lastSequence();
    List<LogChangesSinceCheckpoint> logs = data.logs().capture();
    Runnable freeRoom = admission.beginCheckpoint();
    Runnable rest =
        () -> {
          boolean finished = attempt(done, () -> finish(sequence, logs));
          freeRoom.run();
          end();
          if (finished) {
            done.complete(null);
          }
        };
    platform.checkpointer().execute(rest);
  }

  private void end() {
    synchronized (this) {
      running = false;
    }
    wakeWriter.run();
  }

  private void finish(long sequence, List<LogChangesSinceCheckpoint> logs) throws IOException {
    syncAll(logs);
    if (logs.stream().anyMatch(LogChangesSinceCheckpoint::directoryChanged)) {
      data.disk().syncDirectory(data.directory().topics());
    }
    synchronized (data.checkpointLock()) {
      RowEdits edits = StoredCounter.CHECKPOINT.put(new RowEdits(), sequence);
      for (LogChangesSinceCheckpoint log : logs) {
        if (!log.isDeleted()) {
          log.states()
              .forEach(state -> PartitionRowKey.of(log.identity()).putSegment(edits, state));
        }
      }
      data.store().write(edits);
      data.syncStore();
      data.directory().journal().release(sequence, true);
    }
    logs.forEach(LogChangesSinceCheckpoint::confirm);
  }

  private void syncAll(List<LogChangesSinceCheckpoint> logs) throws IOException {
    var syncs = new ArrayList<CompletableFuture<Void>>();
    for (LogChangesSinceCheckpoint log : logs) {
      Runnable sync = () -> Uncheck.run(() -> data.disk().retrying(log::sync));
      syncs.add(CompletableFuture.runAsync(sync, platform.syncers()));
    }
    try {
      CompletableFuture.allOf(syncs.toArray(CompletableFuture<?>[]::new)).join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof UncheckedIOException failure
          ? failure.getCause()
          : new IOException(e.getCause());
    }
  }

  private boolean attempt(CompletableFuture<Void> done, IORunnable step) {
    boolean succeeded = faults.attempt(step);
    if (!succeeded) {
      done.completeExceptionally(faults.refusal());
    }
    return succeeded;
  }
}
