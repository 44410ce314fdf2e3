package dev.sluice.embedded.tools;

import dev.sluice.embedded.directory.DataDirectory;
import dev.sluice.embedded.disk.LocalDisk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Where one repair keeps what it takes out of a data directory: {@code damaged/TIME}, laid out as
 * the directory itself is. Sluice never reads or deletes it.
 */
final class Quarantine {
  private final Path root;
  private final Path folder;

  Quarantine(DataDirectory directory, Instant now) {
    root = directory.root();
    folder = root.resolve("damaged").resolve(FileCopies.nameFor(now));
  }

  Path folder() {
    return folder;
  }

  /** Keeps what a file has of {@code [from, to)}. Returns the copy, or null if that is nothing. */
  @Nullable Path copy(Path file, long from, long to) throws IOException {
    long size = Files.exists(file) ? Files.size(file) : 0;
    long end = Math.min(to, size);
    if (from >= end) {
      return null;
    }
    String part = from == 0 && end == size ? "" : ".bytes-" + from + "-" + (end - 1);
    Path copy = folder.resolve(root.relativize(file) + part);
    FileCopies.copy(file, from, end, copy);
    return copy;
  }

  /** Makes the copies durable, which must come before any original goes. */
  void sync() throws IOException {
    if (Files.exists(folder)) {
      FileCopies.syncTree(folder);
      new LocalDisk().syncDirectory(root);
    }
  }
}
