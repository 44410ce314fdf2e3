package dev.sluice.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** The time that a virtual machine's host gave to others, as Linux counts it, in ticks. */
record CpuSteal(long stolen, long total) {
  private static final Path STAT = Path.of("/proc/stat");
  private static final int STEAL_COLUMN = 7;

  /** Elsewhere than on Linux, no time passes. */
  static CpuSteal now() {
    if (!Files.exists(STAT)) {
      return new CpuSteal(0, 0);
    }
    try {
      long[] ticks =
          Arrays.stream(Files.readAllLines(STAT).get(0).split(" +", -1), 1, STEAL_COLUMN + 2)
              .mapToLong(Long::parseLong)
              .toArray();
      return new CpuSteal(ticks[STEAL_COLUMN], Arrays.stream(ticks).sum());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A remark on the time since this one was taken, or nothing if the system does not tell. */
  String since() {
    CpuSteal now = now();
    return now.total == total
        ? ""
        : ", and the host %s%% of the cores"
            .formatted(Math.round(100.0 * (now.stolen - stolen) / (now.total - total)));
  }
}
