package dev.sluice.embedded.log;

import dev.sluice.embedded.disk.Disk;
import dev.sluice.embedded.disk.DiskFile;
import dev.sluice.embedded.disk.FileCache;
import dev.sluice.record.BatchFormat;
import dev.sluice.record.MalformedBytesException;
import dev.sluice.record.RecordCursor;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;

/**
 * What reading all of a segment finds, up to the size that the last checkpoint recorded.
 *
 * @param records how many can be read
 */
public record SegmentCheck(
    long records, List<SegmentPart.DamagedRange> damage, boolean indexesMatch) {
  /**
   * Reads a segment of a log that is not open, and tells {@code onRead} of the bytes as it goes.
   */
  public static SegmentCheck of(
      Disk disk, Path directory, SegmentState segment, LongConsumer onRead) throws IOException {
    List<Path> paths = pathsOf(disk, directory, segment);
    var files = new FileCache(disk, paths.size());
    try (DiskFile file = files.file(paths.get(0));
        var index = new SegmentIndex(files.file(paths.get(1)), files.file(paths.get(2)), segment)) {
      var scanner = new BatchScanner(file, paths.get(0), segment, 0, segment.baseOffset());
      var damage = new ArrayList<SegmentPart.DamagedRange>();
      long records = 0;
      for (SegmentPart piece = scanner.next(); piece != null; piece = scanner.next()) {
        if (piece instanceof SegmentPart.IntactBatch intact) {
          try {
            records += countRecords(intact.batch());
          } catch (MalformedBytesException e) {
            damage.add(intact.asDamaged(paths.get(0)));
          }
          onRead.accept(intact.batch().remaining());
        } else if (piece instanceof SegmentPart.DamagedRange damaged) {
          damage.add(damaged);
          onRead.accept(damaged.endPosition() - damaged.position());
        }
      }
      return new SegmentCheck(records, damage, index.isIntact());
    }
  }

  /** A rewrite that was recorded is the segment, even if a crash came before its renaming. */
  static List<Path> pathsOf(Disk disk, Path directory, SegmentState segment) throws IOException {
    var paths = new ArrayList<Path>();
    for (SegmentFileName name : SegmentFileName.of(segment.baseOffset(), segment.generation())) {
      paths.add((disk.exists(name.in(directory)) ? name : name.inPlace()).in(directory));
    }
    return paths;
  }

  static int countRecords(ByteBuffer stored) {
    int count = 0;
    var record = new RecordCursor(List.of(BatchFormat.decompress(stored)), 0, Long.MAX_VALUE);
    for (; record.next(); count++) {
      record.measure();
    }
    return count;
  }
}
