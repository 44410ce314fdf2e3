package dev.sluice.embedded.log;

import dev.sluice.embedded.disk.Disk;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The name of a segment's file: its base offset in 20 digits and one of three extensions. While a
 * rewrite is not yet swapped in, {@code .GENERATION.swap} follows.
 */
public record SegmentFileName(long baseOffset, String extension, int swapGeneration) {
  public static final String LOG = ".log";
  static final String OFFSET_INDEX = ".index";
  static final String TIME_INDEX = ".timeindex";
  static final int IN_PLACE = 0;

  private static final Pattern FORM =
      Pattern.compile(
          "(0[0-8]\\d{18})(\\.log|\\.index|\\.timeindex)(?:\\.([1-9]\\d{0,8})\\.swap)?");

  /** The three files of a segment. */
  public static List<SegmentFileName> of(long baseOffset) {
    return of(baseOffset, IN_PLACE);
  }

  static List<SegmentFileName> of(long baseOffset, int swapGeneration) {
    return Stream.of(LOG, OFFSET_INDEX, TIME_INDEX)
        .map(extension -> new SegmentFileName(baseOffset, extension, swapGeneration))
        .toList();
  }

  /** The path of a segment's {@code .log} file. */
  public static Path logFile(Path directory, long baseOffset) {
    return new SegmentFileName(baseOffset, LOG, IN_PLACE).in(directory);
  }

  /** Renames a rewritten segment's files from their swap names into place. */
  static void swapIn(Disk disk, Path directory, SegmentState rewritten) throws IOException {
    for (SegmentFileName name : of(rewritten.baseOffset(), rewritten.generation())) {
      disk.rename(name.in(directory), name.inPlace().in(directory));
    }
  }

  /** Returns null for a file that is not ours. */
  public static @Nullable SegmentFileName parse(String name) {
    Matcher parts = FORM.matcher(name);
    if (!parts.matches()) {
      return null;
    }
    int generation = parts.group(3) == null ? IN_PLACE : Integer.parseInt(parts.group(3));
    return new SegmentFileName(Long.parseLong(parts.group(1)), parts.group(2), generation);
  }

  public Path in(Path directory) {
    String digits = Long.toString(baseOffset);
    String swap = swapGeneration == IN_PLACE ? "" : "." + swapGeneration + ".swap";
    return directory.resolve("0".repeat(20 - digits.length()) + digits + extension + swap);
  }

  SegmentFileName inPlace() {
    return new SegmentFileName(baseOffset, extension, IN_PLACE);
  }
}
