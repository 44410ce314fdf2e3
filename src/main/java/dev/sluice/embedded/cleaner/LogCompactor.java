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

/** Runs compaction on one log at a time, and records its progress in the store. */
final class LogCompactor {
  private static final Logger LOG = LoggerFactory.getLogger(LogCompactor.class);

  private final StoragePlatform platform;
  private final OpenDirectory data;

  /**
   * Logs that are skipped, because another pass would read all of one only to stop at the same
   * damage.
   */
  private final Set<PartitionLog> damaged = Collections.newSetFromMap(new WeakHashMap<>());

  private volatile boolean stopping;

  LogCompactor(StoragePlatform platform, OpenDirectory data) {
    this.platform = platform;
    this.data = data;
  }

  /** Ends a pass in progress at its next batch. */
  void stop() {
    stopping = true;
  }

  /** Lets a damaged log be tried again, since the damage may have been in the removed segments. */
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
      byte[] stored = data.store().get(Table.COMPACTIONS, key);
      CompactionProgress progress =
          stored == null ? CompactionProgress.NONE : CompactionProgress.decode(stored);
      var pass =
          new CompactionPass(
              log, config, progress, platform.clock().millis(), new LogCompactionHost(topic, log));
      if (pass.isDue()) {
        // Should a crash lose this row, the pass is only repeated.
        data.store().write(new RowEdits().put(Table.COMPACTIONS, key, pass.run().encode()));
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
      if (!data.faults().canWrite()) {
        throw data.faults().refusal();
      }
      if (!data.space().hasRoomFor(bytes)) {
        throw data.space().refusal();
      }
    }

    @Override
    public void record(SegmentState rewritten, List<SegmentState> replaced) throws IOException {
      RowEdits edits = SegmentRows.put(new RowEdits(), log.identity(), rewritten);
      replaced.stream()
          .skip(1)
          .forEach(merged -> SegmentRows.discard(edits, topic.row(), log.identity(), merged));
      data.store().write(edits);
      data.disk().retrying(data::syncStore); // Durable before the files are renamed.
    }
  }
}
