package dev.sluice.embedded.log;

import static java.util.Objects.requireNonNull;

import dev.sluice.embedded.disk.Disk;
import dev.sluice.embedded.disk.FileCache;
import dev.sluice.embedded.log.ScannedSegmentRange.DamagedRange;
import dev.sluice.record.BatchBuilder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.commons.io.function.IOConsumer;

/**
 * Rewrites the damaged segments of a log that is not open. Intact batches are copied as they are,
 * and an empty batch covers the offsets of each damaged range, so readers step over it as they do
 * over what compaction has removed.
 *
 * <p>As in {@link CompactionPass}, a rewrite is synced, then recorded, then renamed into place. No
 * file is written over, since a backup may share it.
 */
public final class LogRepair {
  private static final int FILES_AT_ONCE = 4;

  private LogRepair() {}

  /**
   * Returns the log to its last checkpoint, as start-up would, and replaces each damaged segment.
   * The journal must have the rest.
   *
   * @param damage what an {@link OfflineSegmentReader} found, by segment
   * @param recorder makes a segment's new state durable
   */
  public static void run(
      Disk disk,
      Path directory,
      List<SegmentState> checkpointed,
      Map<SegmentState, List<DamagedRange>> damage,
      IOConsumer<SegmentState> recorder)
      throws IOException {
    disk.createDirectory(directory);
    disk.syncDirectory(requireNonNull(directory.getParent()));
    LogCheckpointRollback.cutBack(disk, directory, checkpointed);
    var files = new FileCache(disk, FILES_AT_ONCE);
    for (var damaged : damage.entrySet()) {
      SegmentState rewritten = rewrite(files, directory, damaged.getKey(), damaged.getValue());
      disk.syncDirectory(directory);
      recorder.accept(rewritten);
      SegmentFileName.swapIn(disk, directory, rewritten);
      disk.syncDirectory(directory);
    }
  }

  private static SegmentState rewrite(
      FileCache files, Path directory, SegmentState old, List<DamagedRange> damage)
      throws IOException {
    var empty = SegmentState.empty(old.baseOffset(), old.generation() + 1, old.indexInterval());
    Set<Long> lostUpTo =
        damage.stream().map(ScannedSegmentRange::nextOffset).collect(Collectors.toSet());
    try (var source = new LogSegment(files, directory, old, SegmentFileName.IN_PLACE);
        var target = new LogSegment(files, directory, empty, empty.generation())) {
      BatchScanner scanner = source.scan();
      for (ScannedSegmentRange part = scanner.next(); part != null; part = scanner.next()) {
        if (lostUpTo.contains(part.nextOffset())) {
          var gap = new BatchBuilder(target.state().nextOffset());
          gap.extendTo(part.nextOffset());
          target.append(gap.build(), old.firstAppendTime(), old.lastAppendTime());
        } else if (part instanceof ScannedSegmentRange.IntactBatch intact) {
          target.append(intact.batch(), old.firstAppendTime(), old.lastAppendTime());
        } else {
          throw new IOException(source.path() + " reads differently each time");
        }
      }
      target.sync();
      return target.state();
    }
  }
}
