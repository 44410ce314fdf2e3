package dev.sluice.embedded.cleaner;

import dev.sluice.coordinator.rows.RowEdits;
import dev.sluice.embedded.log.PartitionLog;
import dev.sluice.embedded.metadata.SegmentRows;
import dev.sluice.embedded.platform.StoragePlatform;
import dev.sluice.embedded.topics.OpenTopic;
import dev.sluice.embedded.topics.TopicAdmin;
import dev.sluice.embedded.write.OpenDirectory;
import dev.sluice.engine.SluiceException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Retention and compaction, for every log in turn. Moving a log start is a journal entry like any
 * other; the files below it go once a checkpoint has frozen them. The monitor keeps to one run at a
 * time.
 */
public final class LogCleaner {
  private static final Logger LOG = LoggerFactory.getLogger(LogCleaner.class);

  private final StoragePlatform platform;
  private final OpenDirectory contents;
  private final TopicAdmin admin;
  private final DeletedFileSweeper sweeper;
  private final LogCompactor compactor;
  private final Supplier<CompletableFuture<Void>> checkpoint;

  public LogCleaner(
      StoragePlatform platform,
      OpenDirectory contents,
      TopicAdmin admin,
      DeletedFileSweeper sweeper,
      LogCompactor compactor,
      Supplier<CompletableFuture<Void>> checkpoint) {
    this.platform = platform;
    this.contents = contents;
    this.admin = admin;
    this.sweeper = sweeper;
    this.compactor = compactor;
    this.checkpoint = checkpoint;
  }

  public synchronized void clean() throws IOException {
    try {
      applyRetention();
    } catch (SluiceException refusal) { // The disk is full or the engine stops: not now, then.
      LOG.debug("Retention was put off: {}", refusal.detail());
    }
    forEachLog(this::discardHidden);
    sweep();
    forEachLog(
        (topic, log) ->
            contents.faults().opens().postponing(() -> compactor.compactIfDue(topic, log)));
    sweep();
  }

  private void sweep() throws IOException {
    if (contents.faults().canWrite()) {
      contents.faults().opens().postponing(sweeper::sweep);
    }
  }

  private void applyRetention() throws IOException {
    long now = platform.clock().millis();
    var starts = new LinkedHashMap<PartitionLog, Long>();
    forEachLog(
        (topic, log) -> {
          long start = log.retainFrom(topic.topic().config(), now);
          if (start > log.logStartOffset()) {
            starts.put(log, start);
          }
        });
    admin.advanceStarts(starts);

    var held = new ArrayList<PartitionLog>();
    forEachLog(
        (topic, log) -> {
          log.rollIfDue(now);
          if (log.awaitsCheckpoint()) {
            held.add(log);
          }
        });
    if (!held.isEmpty()) {
      SluiceException.await(checkpoint.get());
    }
  }

  private void discardHidden(OpenTopic topic, PartitionLog log) throws IOException {
    var edits = new RowEdits();
    log.detachBelowStart()
        .forEach(segment -> SegmentRows.discard(edits, topic, log.identity(), segment));
    if (!edits.isEmpty()) {
      contents.store().write(edits);
      compactor.segmentsRemoved(log);
    }
  }

  private interface LogStep {
    void run(OpenTopic topic, PartitionLog log) throws IOException;
  }

  /** Does nothing more once a write has failed, on whichever thread. */
  private void forEachLog(LogStep step) throws IOException {
    for (OpenTopic topic : contents.catalog().all()) {
      for (PartitionLog log : topic.logs()) {
        if (contents.faults().canWrite()) {
          step.run(topic, log);
        }
      }
    }
  }
}
