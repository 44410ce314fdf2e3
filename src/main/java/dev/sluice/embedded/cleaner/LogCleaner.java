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
 * Retention and compaction, for every log in turn. Moving a log start is a journal entry like any
 * other; the files below it go once a checkpoint has frozen them. The monitor keeps to one run at a
 * time.
 */
public final class LogCleaner {
  private static final Logger LOG = LoggerFactory.getLogger(LogCleaner.class);

  private final JournaledStorage storage;
  private final OpenDirectory contents;
  private final DeletedFileSweeper sweeper;
  private final LogCompactor compactor;

  public LogCleaner(JournaledStorage storage) {
    this.storage = storage;
    contents = storage.directory();
    sweeper = new DeletedFileSweeper(contents);
    compactor = new LogCompactor(storage.platform(), contents);
  }

  /** Runs retention and compaction, and deletes the files that are no longer needed. */
  public void clean() {
    if (contents.faults().canWrite() && contents.space().hasRoomFor(0)) {
      contents.faults().attempt(this::cleanAll);
    }
  }

  /** Ends a compaction in progress at its next batch, and starts no other. */
  public void stop() {
    compactor.stop();
  }

  private synchronized void cleanAll() throws IOException {
    try {
      applyRetention();
    } catch (SluiceException refusal) { // The disk is full or the engine stops: not now, then.
      LOG.debug("Retention was put off: {}", refusal.detail());
    }
    forEachLog(this::discardHidden);
    sweep();
    forEachLog(
        (topic, log) -> contents.disk().postponing(() -> compactor.compactIfDue(topic, log)));
    sweep();
  }

  private void sweep() throws IOException {
    if (contents.faults().canWrite()) {
      contents.disk().postponing(sweeper::sweep);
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

    var held = new ArrayList<PartitionLog>();
    forEachLog(
        (topic, log) -> {
          log.rollIfDue(now);
          if (log.awaitsCheckpoint()) {
            held.add(log);
          }
        });
    if (!held.isEmpty()) {
      SluiceException.await(storage.checkpoint());
    }
  }

  private void discardHidden(OpenTopic topic, PartitionLog log) throws IOException {
    var edits = new RowEdits();
    log.detachBelowStart()
        .forEach(segment -> SegmentRows.discard(edits, topic.row(), log.identity(), segment));
    if (!edits.isEmpty()) {
      contents.store().write(edits);
      compactor.segmentsRemoved(log);
    }
  }

  /** Does nothing more once a write has failed, on whichever thread. */
  private void forEachLog(IOBiConsumer<OpenTopic, PartitionLog> step) throws IOException {
    for (OpenTopic topic : contents.catalog().all()) {
      for (PartitionLog log : topic.logs()) {
        if (contents.faults().canWrite()) {
          step.accept(topic, log);
        }
      }
    }
  }
}
