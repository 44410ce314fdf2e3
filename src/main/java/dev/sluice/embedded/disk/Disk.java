package dev.sluice.embedded.disk;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A file system. A change to a directory survives power loss only after {@link #syncDirectory}, and
 * a change to a file only after {@link DiskFile#sync}.
 */
public interface Disk {
  /** Opens a file that exists, for reading and writing. */
  DiskFile open(Path file) throws IOException;

  /** Opens a file, which is created empty if it does not exist. */
  DiskFile openOrCreate(Path file) throws IOException;

  boolean exists(Path path) throws IOException;

  /** Whether this process may add names to a directory, and sync it. */
  default boolean canChange(Path directory) {
    return true;
  }

  /** The names in a directory, sorted. A directory that does not exist has none. */
  List<String> list(Path directory) throws IOException;

  /** Creates a directory, unless it exists, in a parent that does. */
  void createDirectory(Path directory) throws IOException;

  void syncDirectory(Path directory) throws IOException;

  /** Renames within a directory in one step, replacing whatever has the new name. */
  void rename(Path from, Path to) throws IOException;

  /** Deletes a file or an empty directory, if it exists. */
  void delete(Path path) throws IOException;

  /** The bytes that this process can still write, or 0 if the system cannot tell. */
  long freeBytes(Path directory);

  /** Locks a file against every other user, or returns null if one has it locked. */
  @Nullable Closeable tryLock(Path file) throws IOException;
}
