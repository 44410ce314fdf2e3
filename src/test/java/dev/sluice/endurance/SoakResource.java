package dev.sluice.endurance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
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
    Path process = Path.of("/proc", Long.toString(pid));
    return switch (this) {
      case DISK -> sizeOf(data.toFile()) >> 10;
      case HEAP -> numberAfter("(?m)^Total +\\d+ +", liveObjects(pid)) >> 10;
      case NATIVE ->
          numberAfter("VmRSS:\\s+", Files.readString(process.resolve("status"))) - (HEAP_MIB << 10);
      case FILES -> requireNonNull(process.resolve("fd").toFile().list()).length;
    };
  }

  /** The histogram begins with a full collection. */
  private static String liveObjects(long pid) throws IOException {
    String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
    Process histogram =
        new ProcessBuilder(jcmd, Long.toString(pid), "GC.class_histogram")
            .redirectErrorStream(true)
            .start();
    return new String(histogram.getInputStream().readAllBytes(), UTF_8);
  }

  /** A file that goes meanwhile counts as empty. */
  private static long sizeOf(File file) {
    File[] children = file.listFiles();
    return children == null
        ? file.length()
        : Stream.of(children).mapToLong(SoakResource::sizeOf).sum();
  }

  private static long numberAfter(String prefix, String text) throws IOException {
    Matcher number = Pattern.compile(prefix + "(\\d+)").matcher(text);
    if (!number.find()) {
      throw new IOException("No figure in: " + text);
    }
    return Long.parseLong(number.group(1));
  }

  private static long median(List<Long> samples) {
    return samples.stream().sorted().toList().get(samples.size() / 2);
  }
}
