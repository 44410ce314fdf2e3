package dev.sluice.fuzz;

import dev.sluice.embedded.disk.Disk;
import dev.sluice.embedded.disk.DiskFile;
import java.io.Closeable;
import java.io.EOFException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Files in memory, for one thread, so that an input costs no system call. */
final class MemoryDisk implements Disk {
  private final Map<Path, File> files = new HashMap<>();

  boolean holdsOnly(Path directory) {
    return files.keySet().stream().allMatch(file -> file.normalize().startsWith(directory));
  }

  @Override
  public DiskFile open(Path file) throws NoSuchFileException {
    if (!files.containsKey(file)) {
      throw new NoSuchFileException(file.toString());
    }
    return files.get(file);
  }

  @Override
  public DiskFile openOrCreate(Path file) {
    return files.computeIfAbsent(file, path -> new File());
  }

  @Override
  public boolean exists(Path path) {
    return files.keySet().stream().anyMatch(file -> file.startsWith(path));
  }

  @Override
  public List<String> list(Path directory) {
    return files.keySet().stream()
        .filter(file -> file.startsWith(directory) && !file.equals(directory))
        .map(file -> file.getName(directory.getNameCount()).toString())
        .distinct()
        .sorted()
        .toList();
  }

  @Override
  public void createDirectory(Path directory) {}

  @Override
  public void syncDirectory(Path directory) {}

  @Override
  public void rename(Path from, Path to) throws NoSuchFileException {
    open(from);
    files.put(to, files.remove(from));
  }

  @Override
  public void delete(Path path) {
    files.remove(path);
  }

  @Override
  public long freeBytes(Path directory) {
    return Long.MAX_VALUE;
  }

  @Override
  public Closeable tryLock(Path file) {
    return () -> {};
  }

  private static final class File implements DiskFile {
    private byte[] bytes = {};

    @Override
    public long size() {
      return bytes.length;
    }

    @Override
    public void read(ByteBuffer into, long position) throws EOFException {
      if (position + into.remaining() > bytes.length) {
        throw new EOFException();
      }
      into.put(bytes, (int) position, into.remaining());
    }

    @Override
    public void write(ByteBuffer from, long position) {
      bytes = Arrays.copyOf(bytes, Math.max(bytes.length, (int) position + from.remaining()));
      from.get(bytes, (int) position, from.remaining());
    }

    @Override
    public void truncate(long size) {
      bytes = Arrays.copyOf(bytes, (int) Math.min(size, bytes.length));
    }

    @Override
    public void sync() {}

    @Override
    public void close() {}
  }
}
