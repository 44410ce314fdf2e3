package dev.sluice.embedded.disk;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The machine's own file system. */
public class LocalDisk implements Disk {
  private static final boolean WINDOWS = java.io.File.separatorChar == '\\';

  /** Closing any descriptor of a file drops its POSIX lock, so these are never opened twice. */
  private static final Set<Path> LOCKED = ConcurrentHashMap.newKeySet();

  @Override
  public DiskFile open(Path file) throws IOException {
    return new LocalFile(file, READ, WRITE);
  }

  @Override
  public DiskFile openOrCreate(Path file) throws IOException {
    return new LocalFile(file, READ, WRITE, CREATE);
  }

  @Override
  public boolean exists(Path path) {
    return Files.exists(path);
  }

  @Override
  public boolean canChange(Path directory) {
    return Files.isReadable(directory) && Files.isWritable(directory);
  }

  @Override
  public List<String> list(Path directory) throws IOException {
    try (Stream<Path> entries = Files.list(directory)) {
      return entries.map(entry -> entry.getFileName().toString()).sorted().toList();
    } catch (NoSuchFileException e) {
      return List.of();
    }
  }

  @Override
  public void createDirectory(Path directory) throws IOException {
    if (!Files.isDirectory(directory)) {
      Files.createDirectory(directory);
    }
  }

  @Override
  public void syncDirectory(Path directory) throws IOException {
    if (!WINDOWS) { // Java cannot open a directory there.
      try (var opened = new LocalFile(directory, READ)) {
        opened.syncWithMetadata();
      }
    }
  }

  @Override
  public void rename(Path from, Path to) throws IOException {
    Files.move(from, to, StandardCopyOption.ATOMIC_MOVE);
  }

  @Override
  public void delete(Path path) throws IOException {
    Files.deleteIfExists(path);
  }

  @Override
  public long freeBytes(Path directory) {
    return directory.toFile().getUsableSpace();
  }

  @Override
  public @Nullable Closeable tryLock(Path file) throws IOException {
    return tryLock(file, /* shared= */ false);
  }

  /** A shared lock keeps out only an exclusive one, and needs no right to write. */
  static @Nullable Closeable tryLock(Path file, boolean shared) throws IOException {
    Path real = requireNonNull(file.getParent()).toRealPath().resolve(file.getFileName());
    if (!LOCKED.add(real)) {
      return null;
    }
    Closeable release = () -> LOCKED.remove(real);
    try {
      var opened = shared ? new LocalFile(real, READ) : new LocalFile(real, WRITE, CREATE);
      release =
          () -> {
            try {
              opened.close();
            } finally {
              LOCKED.remove(real);
            }
          };
      if (opened.tryLock(shared)) {
        return release;
      }
    } catch (IOException e) {
      release.close();
      throw e;
    }
    release.close();
    return null;
  }
}
