package dev.sluice.embedded.tools;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import dev.sluice.embedded.disk.DiskFile;
import dev.sluice.embedded.disk.LocalDisk;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Copies, syncs and deletes the real files of a backup or a repair's quarantine. */
public final class FileCopies {
  private FileCopies() {}

  /** Copies what a file has of {@code [from, to)} to a new one, unsynced. */
  static void copy(Path source, long from, long to, Path target) throws IOException {
    Files.createDirectories(requireNonNull(target.getParent()));
    try (var in = FileChannel.open(source);
        var out = FileChannel.open(target, CREATE_NEW, WRITE)) {
      for (long at = from; at < Math.min(to, in.size()); ) {
        at += in.transferTo(at, to - at, out);
      }
    }
  }

  /** Syncs everything in a directory, and the directory's own name. Returns the files' size. */
  static long syncTree(Path root) throws IOException {
    var disk = new LocalDisk();
    long bytes = 0;
    for (Path path : deepestFirst(root)) {
      if (Files.isDirectory(path)) {
        disk.syncDirectory(path);
      } else {
        try (DiskFile file = disk.open(path)) {
          file.sync();
          bytes += file.size();
        }
      }
    }
    disk.syncDirectory(requireNonNull(root.getParent()));
    return bytes;
  }

  public static void deleteTree(Path root) throws IOException {
    if (Files.exists(root)) {
      for (Path path : deepestFirst(root)) {
        Files.delete(path);
      }
    }
  }

  /** A name for something made now, which sorts by time and is legal on every file system. */
  static String nameFor(Instant time) {
    return DateTimeFormatter.ofPattern("uuuuMMdd'T'HHmmss.SSS'Z'", Locale.ROOT)
        .format(time.atOffset(ZoneOffset.UTC));
  }

  private static List<Path> deepestFirst(Path root) throws IOException {
    try (Stream<Path> paths = Files.walk(root)) {
      return paths.sorted(Comparator.reverseOrder()).toList();
    }
  }
}
