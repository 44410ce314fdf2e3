package dev.sluice.embedded.cleaner;

import dev.sluice.coordinator.rows.RowEdits;
import dev.sluice.coordinator.rows.Table;
import dev.sluice.embedded.log.CompactionPass;
import dev.sluice.embedded.log.CompactionProgress;
import dev.sluice.embedded.log.PartitionLog;
import dev.sluice.embedded.log.SegmentState;
import dev.sluice.embedded.metadata.SegmentRows;
import dev.sluice.embedded.platform.StoragePlatform;
import dev.sluice.embedded.topics.OpenTopic;
import dev.sluice.embedded.write.OpenDirectory;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.TopicConfig;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs compaction on one log at a time, and keeps its records in the store. */
final class LogCompactor {
  private static final Logger LOG = LoggerFactory.getLogger(LogCompactor.class);

  private final StoragePlatform platform;
  private final OpenDirectory contents;

  /** Another pass would read the whole log only to meet the same damage. */
  private final Set<PartitionLog> damaged = Collections.newSetFromMap(new WeakHashMap<>());

  private volatile boolean stopping;

  LogCompactor(StoragePlatform platform, OpenDirectory contents) {
    this.platform = platform;
    this.contents = contents;
  }

  /** Ends a pass in progress at its next batch. */
  void stop() {
    stopping = true;
  }

  /** The log has lost segments, and perhaps its damage with them. */
  void segmentsRemoved(PartitionLog log) {
    damaged.remove(log);
  }

  void compactIfDue(OpenTopic topic, PartitionLog log) throws IOException {
    TopicConfig config = topic.topic().config();
    if (!config.compacts() || damaged.contains(log)) {
      return;
    }
    byte[] key = SegmentRows.keyOf(log.identity()).toBytes();
    try {
      byte[] stored = contents.store().get(Table.COMPACTIONS, key);
      CompactionProgress progress =
          stored == null ? CompactionProgress.NONE : CompactionProgress.decode(stored);
      var pass =
          new CompactionPass(
              log, config, progress, platform.clock().millis(), new LogCompactionHost(topic, log));
      if (pass.isDue()) {
        // Should a crash lose this row, the pass is only repeated.
        contents.store().write(new RowEdits().put(Table.COMPACTIONS, key, pass.run().encode()));
      }
    } catch (SluiceException refusal) {
      if (refusal.code() == ErrorCode.CORRUPT_DATA) {
        damaged.add(log);
      }
      LOG.debug("Compaction of {} stopped: {}", log.identity().partition(), refusal.detail());
    } catch (ClosedChannelException e) {
      if (!log.isClosed()) {
        throw e;
      }
    }
  }

  private final class LogCompactionHost implements CompactionPass.CompactionHost {
    private final OpenTopic topic;
    private final PartitionLog log;

    LogCompactionHost(OpenTopic topic, PartitionLog log) {
      this.topic = topic;
      this.log = log;
    }

    @Override
    public int maxKeys() {
      return platform.compactionKeys();
    }

    @Override
    public void checkMayWrite(long bytes) {
      if (stopping) {
        throw Refusals.shuttingDown();
      }
      if (!contents.faults().canWrite()) {
        throw contents.faults().refusal();
      }
      if (!contents.space().hasRoomFor(bytes)) {
        throw contents.space().refusal();
      }
    }

    @Override
    public void record(SegmentState rewritten, List<SegmentState> replaced) throws IOException {
      RowEdits edits = SegmentRows.put(new RowEdits(), log.identity(), rewritten);
      replaced.stream()
          .skip(1)
          .forEach(merged -> SegmentRows.discard(edits, topic.row(), log.identity(), merged));
      contents.store().write(edits);
      contents.disk().retrying(contents::syncStore); // The swap must follow its record.
    }
  }
}
