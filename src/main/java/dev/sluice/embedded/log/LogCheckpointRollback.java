package dev.sluice.embedded.log;

import dev.sluice.embedded.disk.Disk;
import dev.sluice.embedded.disk.DiskFile;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;

/**
 * Returns a log's directory to the last checkpoint. The journal holds everything after it. Each
 * step can be repeated, so none needs a sync before the next checkpoint.
 *
 * @param directoryChanged files were renamed or deleted
 * @param lastIsShort the last segment has lost synced bytes, so nothing may be appended to it
 */
record LogCheckpointRollback(boolean directoryChanged, boolean lastIsShort) {

  static LogCheckpointRollback cutBack(Disk disk, Path directory, List<SegmentState> segments)
      throws IOException {
    SegmentState last =
        segments.isEmpty() ? SegmentState.empty(0, 0, 0) : segments.get(segments.size() - 1);
    boolean changed = false;
    for (String fileName : disk.list(directory)) {
      SegmentFileName name = SegmentFileName.parse(fileName);
      if (name == null) {
        continue;
      }
      if (isRecordedSwap(name, segments)) {
        disk.rename(name.in(directory), name.inPlace().in(directory));
        changed = true;
      } else if (name.swapGeneration() != SegmentFileName.IN_PLACE
          || name.baseOffset() >= last.nextOffset()) {
        disk.delete(name.in(directory));
        changed = true;
      }
    }
    return new LogCheckpointRollback(changed, last.size() > 0 && !cut(disk, directory, last));
  }

  private static boolean isRecordedSwap(SegmentFileName name, List<SegmentState> segments) {
    return name.swapGeneration() != SegmentFileName.IN_PLACE
        && segments.stream()
            .anyMatch(
                s ->
                    s.baseOffset() == name.baseOffset() && s.generation() == name.swapGeneration());
  }

  private static boolean cut(Disk disk, Path directory, SegmentState segment) throws IOException {
    try (DiskFile file = disk.open(SegmentFileName.logFile(directory, segment.baseOffset()))) {
      file.truncate(segment.size());
      return file.size() == segment.size();
    } catch (NoSuchFileException e) {
      return false;
    }
  }
}
