package dev.sluice.embedded.disk;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A disk whose every open goes through {@link OpenRetries}. */
public record RetryingDisk(Disk disk, OpenRetries retries) implements Disk {
  @Override
  public DiskFile open(Path file) throws IOException {
    return retries.open(() -> disk.open(file));
  }

  @Override
  public DiskFile openOrCreate(Path file) throws IOException {
    return retries.open(() -> disk.openOrCreate(file));
  }

  @Override
  public List<String> list(Path directory) throws IOException {
    return retries.open(() -> disk.list(directory));
  }

  /** A failure of the sync itself is a plain {@link IOException}, which is never retried. */
  @Override
  public void syncDirectory(Path directory) throws IOException {
    retries.open(
        () -> {
          disk.syncDirectory(directory);
          return directory;
        });
  }

  @Override
  public boolean exists(Path path) throws IOException {
    return disk.exists(path);
  }

  @Override
  public boolean canChange(Path directory) {
    return disk.canChange(directory);
  }

  @Override
  public void createDirectory(Path directory) throws IOException {
    disk.createDirectory(directory);
  }

  @Override
  public void rename(Path from, Path to) throws IOException {
    disk.rename(from, to);
  }

  @Override
  public void delete(Path path) throws IOException {
    disk.delete(path);
  }

  @Override
  public long freeBytes(Path directory) throws IOException {
    return disk.freeBytes(directory);
  }

  @Override
  public @Nullable Closeable tryLock(Path file) throws IOException {
    return disk.tryLock(file);
  }
}
