package dev.sluice.embedded.disk;

import static java.nio.file.StandardOpenOption.READ;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The machine's own file system, for work that must change nothing. */
public final class ReadOnlyDisk extends LocalDisk {
  @Override
  public DiskFile open(Path file) throws IOException {
    return new LocalFile(file, READ);
  }

  @Override
  public DiskFile openOrCreate(Path file) {
    throw refusal(file);
  }

  @Override
  public void createDirectory(Path directory) {
    throw refusal(directory);
  }

  @Override
  public void rename(Path from, Path to) {
    throw refusal(from);
  }

  @Override
  public void delete(Path path) {
    throw refusal(path);
  }

  /** Keeps a writer out, even on a read-only file system. With no file, no writer is there. */
  @Override
  public @Nullable Closeable tryLock(Path file) throws IOException {
    return exists(file) ? tryLock(file, /* shared= */ true) : () -> {};
  }

  private static IllegalStateException refusal(Path path) {
    return new IllegalStateException(path + " must not be changed");
  }
}
