package dev.sluice.embedded.log;

import dev.sluice.embedded.disk.DiskFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The batch scanner, for tests in other packages. */
public final class SegmentParts {
  private SegmentParts() {}

  /** Scans a file that should hold the offsets from 0 up to this one, in this many bytes. */
  public static List<ScannedSegmentRange> of(DiskFile file, int size, long nextOffset)
      throws IOException {
    var state =
        new SegmentState(0, nextOffset, size, 0, -1, 0, 0, SegmentState.IndexState.EMPTY, 0);
    var scanner = new BatchScanner(file, Path.of("segment"), state);
    var pieces = new ArrayList<ScannedSegmentRange>();
    for (ScannedSegmentRange piece = scanner.next(); piece != null; piece = scanner.next()) {
      pieces.add(piece);
    }
    return pieces;
  }
}
