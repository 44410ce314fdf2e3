package dev.sluice.embedded.write;

import dev.sluice.coordinator.rows.RowEdits;
import dev.sluice.embedded.journal.Journal;
import dev.sluice.embedded.log.LogCheckpoint;
import dev.sluice.embedded.metadata.SegmentRows;
import dev.sluice.embedded.metadata.StoredCounter;
import dev.sluice.embedded.platform.EmbeddedOptions;
import dev.sluice.embedded.platform.StoragePlatform;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.apache.commons.io.function.IORunnable;
import org.jspecify.annotations.Nullable;

/**
 * Moves what the journal holds into segments and the store for good. One runs at a time:
 *
 * <ol>
 *   <li>Between rounds, the writer starts a new journal file and writes out the logs' tails.
 *   <li>While it goes on, the segments written to are synced, and their directories.
 *   <li>Their sizes and the journal's sequence go into the store as one write, which is synced.
 *   <li>The old journal files are released.
 * </ol>
 *
 * A crash before the third step ends leaves the last checkpoint and all of the journal after it.
 */
final class Checkpointer {
  private final StoragePlatform platform;
  private final EmbeddedOptions options;
  private final OpenDirectory contents;
  private final Journal journal;
  private final WriteAdmission admission;
  private final FreeSpaceMonitor space;
  private final DiskFaults faults;

  private @Nullable CompletableFuture<Void> requested;
  private boolean running;
  private long lastBeganAt;

  Checkpointer(
      StoragePlatform platform,
      EmbeddedOptions options,
      OpenDirectory contents,
      Journal journal,
      WriteAdmission admission) {
    this.platform = platform;
    this.options = options;
    this.contents = contents;
    this.journal = journal;
    this.admission = admission;
    this.space = contents.space();
    this.faults = contents.faults();
    this.lastBeganAt = platform.clock().millis();
  }

  /** Asks for a checkpoint that begins after this call. The caller then stirs the writer. */
  synchronized CompletableFuture<Void> request() {
    if (requested == null) {
      requested = new CompletableFuture<>();
    }
    return requested;
  }

  /**
   * For the writer, between rounds.
   *
   * @param mayBegin false holds a checkpoint back for now
   * @param stir has the writer call this again
   */
  void beginIfDue(boolean mayBegin, Runnable stir) {
    CompletableFuture<Void> done = mayBegin ? claimIfDue() : null;
    if (done == null) {
      return;
    }
    Runnable ended =
        () -> {
          synchronized (this) {
            running = false;
          }
          stir.run();
        };
    boolean began =
        attempt(
            done,
            () -> {
              journal.roll();
              long sequence = journal.lastSequence();
              List<LogCheckpoint> captures = contents.logs().capture();
              Runnable freeRoom = admission.beginCheckpoint();
              platform
                  .checkpointer()
                  .execute(
                      () -> {
                        boolean finished = attempt(done, () -> finish(sequence, captures));
                        freeRoom.run();
                        ended.run();
                        if (finished) {
                          done.complete(null);
                        }
                      });
            });
    if (!began) {
      ended.run();
    }
  }

  /** Whether one could begin now, and should. For the writer. */
  synchronized boolean isDue() {
    long sinceLast = Math.abs(platform.clock().millis() - lastBeganAt);
    boolean hasWork = journal.bytesInFile() > 0 || contents.logs().hasChanges();
    return !running
        && (requested != null
            || admission.needsCheckpoint()
            || journal.bytesInFile() >= options.checkpointBytes()
            || (hasWork && sinceLast >= options.checkpointInterval().toMillis()));
  }

  private @Nullable CompletableFuture<Void> claimIfDue() {
    CompletableFuture<Void> done;
    synchronized (this) {
      if (!isDue()) {
        return null;
      }
      done = request();
      requested = null;
      if (faults.canWrite() && space.hasRoomFor(contents.logs().tailBytes())) {
        running = true;
        lastBeganAt = platform.clock().millis();
        return done;
      }
    }
    done.completeExceptionally(faults.canWrite() ? space.refusal() : faults.refusal());
    return null;
  }

  private void finish(long sequence, List<LogCheckpoint> captures) throws IOException {
    syncAll(captures);
    if (captures.stream().anyMatch(LogCheckpoint::directoryChanged)) {
      contents.disk().syncDirectory(contents.directory().topics());
    }
    synchronized (contents.checkpointLock()) {
      RowEdits edits = StoredCounter.CHECKPOINT.put(new RowEdits(), sequence);
      for (LogCheckpoint capture : captures) {
        if (!capture.isDeleted()) {
          capture.states().forEach(state -> SegmentRows.put(edits, capture.identity(), state));
        }
      }
      contents.store().write(edits);
      contents.syncStore();
      contents.journal().release(sequence, true);
    }
    captures.forEach(LogCheckpoint::confirm);
  }

  private void syncAll(List<LogCheckpoint> captures) throws IOException {
    var syncs = new ArrayList<CompletableFuture<Void>>();
    for (LogCheckpoint capture : captures) {
      syncs.add(CompletableFuture.runAsync(() -> sync(capture), platform.syncers()));
    }
    try {
      CompletableFuture.allOf(syncs.toArray(CompletableFuture<?>[]::new)).join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof UncheckedIOException failure
          ? failure.getCause()
          : new IOException(e.getCause());
    }
  }

  private void sync(LogCheckpoint capture) {
    try {
      contents.disk().retrying(capture::sync);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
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
