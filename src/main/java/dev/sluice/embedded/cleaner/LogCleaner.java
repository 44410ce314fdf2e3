package dev.sluice.embedded.cleaner;

import dev.sluice.coordinator.rows.RowEdits;
import dev.sluice.embedded.log.PartitionLog;
import dev.sluice.embedded.metadata.SegmentRows;
import dev.sluice.embedded.topics.OpenTopic;
import dev.sluice.embedded.write.JournaledStorage;
import dev.sluice.embedded.write.OpenDirectory;
import dev.sluice.engine.SluiceException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import org.apache.commons.io.function.IOBiConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs retention and compaction on every log in turn. Moving a log start is a journal entry like
 * any other. The segments below it are deleted once a checkpoint has recorded them as complete.
 *
 * <p>A run holds this object's lock. A backup holds it too, to keep segments from changing.
 */
public final class LogCleaner {
  private static final Logger LOG = LoggerFactory.getLogger(LogCleaner.class);

  private final JournaledStorage storage;
  private final OpenDirectory data;
  private final DeletedFileSweeper sweeper;
  private final LogCompactor compactor;

  public LogCleaner(JournaledStorage storage) {
    this.storage = storage;
    data = storage.directory();
    sweeper = new DeletedFileSweeper(data);
    compactor = new LogCompactor(storage.platform(), data);
  }

  /** Runs retention and compaction, and deletes the files that are no longer needed. */
  public void clean() {
    if (data.faults().canWrite() && data.space().hasRoomFor(0)) {
      data.faults().attempt(this::cleanAll);
    }
  }

  /** Ends a compaction in progress at its next batch, and starts no other. */
  public void stop() {
    compactor.stop();
  }

  private synchronized void cleanAll() throws IOException {
    try {
      applyRetention();
    } catch (SluiceException refusal) { // The disk is full, or the engine is stopping.
      LOG.debug("Retention was put off: {}", refusal.detail());
    }
    forEachLog(this::discardBelowStart);
    sweep();
    forEachLog((topic, log) -> data.disk().postponing(() -> compactor.compactIfDue(topic, log)));
    sweep();
  }

  private void sweep() throws IOException {
    if (data.faults().canWrite()) {
      data.disk().postponing(sweeper::sweep);
    }
  }

  private void applyRetention() throws IOException {
    long now = storage.platform().clock().millis();
    var starts = new LinkedHashMap<PartitionLog, Long>();
    forEachLog(
        (topic, log) -> {
          long start = log.retainFrom(topic.topic().config(), now);
          if (start > log.logStartOffset()) {
            starts.put(log, start);
          }
        });
    storage.admin().advanceStarts(starts);

    var awaitingCheckpoint = new ArrayList<PartitionLog>();
    forEachLog(
        (topic, log) -> {
          log.rollIfDue(now);
          if (log.awaitsCheckpoint()) {
            awaitingCheckpoint.add(log);
          }
        });
    if (!awaitingCheckpoint.isEmpty()) {
      SluiceException.await(storage.checkpoint());
    }
  }

  private void discardBelowStart(OpenTopic topic, PartitionLog log) throws IOException {
    var edits = new RowEdits();
    log.detachBelowStart()
        .forEach(segment -> SegmentRows.discard(edits, topic.row(), log.identity(), segment));
    if (!edits.isEmpty()) {
      data.store().write(edits);
      compactor.segmentsRemoved(log);
    }
  }

  /** Skips the remaining logs once a write has failed, on whichever thread. */
  private void forEachLog(IOBiConsumer<OpenTopic, PartitionLog> step) throws IOException {
    for (OpenTopic topic : data.catalog().all()) {
      for (PartitionLog log : topic.logs()) {
        if (data.faults().canWrite()) {
          step.accept(topic, log);
        }
      }
    }
  }
}
