package dev.sluice.endurance;

import static java.util.Objects.requireNonNull;

import dev.sluice.bench.JvmProbe;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** What a soak watches, and how each is read from a process on Linux. */
enum SoakResource {
  DISK("disk KiB"),
  HEAP("heap KiB"),
  NATIVE("native KiB"),
  FILES("open files");

  /** The heap is fixed and touched at the start, so the rest of the resident memory is native. */
  static final int HEAP_MIB = 256;

  private static final double MAX_RISE = 0.10;

  private final String heading;

  SoakResource(String heading) {
    this.heading = heading;
  }

  /** How much the median of the last third is above that of the second. The first is warm-up. */
  static double rise(List<Long> samples) {
    int third = samples.size() / 3;
    int end = samples.size();
    return (double) median(samples.subList(end - third, end))
            / median(samples.subList(end - 2 * third, end - third))
        - 1;
  }

  static boolean isFlat(List<Long> samples) {
    return rise(samples) <= MAX_RISE;
  }

  String heading() {
    return heading;
  }

  long read(long pid, Path data) throws IOException {
    var jvm = new JvmProbe(pid);
    return switch (this) {
      case DISK -> sizeOf(data.toFile()) >> 10;
      case HEAP -> jvm.liveBytes() >> 10;
      case NATIVE -> (jvm.residentBytes() >> 10) - (HEAP_MIB << 10);
      case FILES -> requireNonNull(new File("/proc/" + pid + "/fd").list()).length;
    };
  }

  /** A file that goes meanwhile counts as empty. */
  private static long sizeOf(File file) {
    File[] children = file.listFiles();
    return children == null
        ? file.length()
        : Stream.of(children).mapToLong(SoakResource::sizeOf).sum();
  }

  private static long median(List<Long> samples) {
    return samples.stream().sorted().toList().get(samples.size() / 2);
  }
}
