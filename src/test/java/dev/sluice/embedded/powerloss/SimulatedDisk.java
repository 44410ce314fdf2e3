package dev.sluice.embedded.powerloss;

import dev.sluice.embedded.disk.Disk;
import dev.sluice.embedded.disk.DiskFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A file system in memory that keeps the promises of {@link Disk}, and no others. */
final class SimulatedDisk implements Disk {
  static final long ROOMY = 1L << 40;

  private final DirectoryNode root = new DirectoryNode();
  private final CrashingMachine machine;
  private final Random random;
  private long freeBytes = ROOMY;

  SimulatedDisk(CrashingMachine machine, Random random) {
    this.machine = machine;
    this.random = random;
  }

  void losePower() {
    root.losePower(random);
  }

  void evictCleanPages() {
    root.evictCleanPages();
  }

  /** Something else has taken space, or given it back. */
  void leaveFree(long bytes) {
    freeBytes = bytes;
  }

  long size(Path file) {
    return find(file) instanceof FileNode node ? node.size() : 0;
  }

  @Override
  public DiskFile open(Path file) throws IOException {
    if (find(file) instanceof FileNode node) {
      return new OpenFile(file, node);
    }
    throw new NoSuchFileException(file.toString());
  }

  @Override
  public DiskFile openOrCreate(Path file) throws IOException {
    create(file, FileNode::new);
    return open(file);
  }

  @Override
  public boolean exists(Path path) {
    return find(path) != null;
  }

  @Override
  public List<String> list(Path directory) {
    return find(directory) instanceof DirectoryNode node ? node.names() : List.of();
  }

  @Override
  public void createDirectory(Path directory) throws IOException {
    create(directory, DirectoryNode::new);
  }

  @Override
  public void syncDirectory(Path directory) throws IOException {
    if (!machine.skips(DiskStep.DIRECTORY_SYNC)) {
      machine.step(DiskStep.DIRECTORY_SYNC, directory);
      directory(directory).sync();
    }
  }

  @Override
  public void rename(Path from, Path to) throws IOException {
    machine.step(DiskStep.RENAME, from);
    DiskNode node = find(from);
    if (node == null) {
      throw new NoSuchFileException(from.toString());
    }
    freeBytes += size(to);
    directory(from.getParent()).name(node, to.getFileName().toString());
  }

  @Override
  public void delete(Path path) throws IOException {
    machine.step(DiskStep.DELETE, path);
    if (!list(path).isEmpty()) {
      throw new DirectoryNotEmptyException(path.toString());
    }
    DiskNode node = find(path);
    if (node != null) {
      freeBytes += size(path);
      directory(path.getParent()).name(node, null);
    }
  }

  @Override
  public long freeBytes(Path directory) {
    return freeBytes;
  }

  /** Only one process runs at a time. */
  @Override
  public Closeable tryLock(Path file) throws IOException {
    return openOrCreate(file);
  }

  private void create(Path path, Supplier<DiskNode> node) throws IOException {
    if (!exists(path)) {
      machine.step(DiskStep.CREATE, path);
      directory(path.getParent()).name(node.get(), path.getFileName().toString());
    }
  }

  private DirectoryNode directory(Path path) throws NoSuchFileException {
    if (find(path) instanceof DirectoryNode node) {
      return node;
    }
    throw new NoSuchFileException(path.toString());
  }

  private @Nullable DiskNode find(Path path) {
    DiskNode node = root;
    for (Path name : path) {
      node = node instanceof DirectoryNode directory ? directory.get(name.toString()) : null;
    }
    return node;
  }

  private final class OpenFile implements DiskFile {
    private final Path path;
    private final FileNode node;
    private boolean closed;

    OpenFile(Path path, FileNode node) {
      this.path = path;
      this.node = node;
    }

    @Override
    public long size() throws IOException {
      checkOpen();
      return node.size();
    }

    @Override
    public void read(ByteBuffer into, long position) throws IOException {
      checkOpen();
      node.read(into, Math.toIntExact(position));
    }

    @Override
    public void write(ByteBuffer from, long position) throws IOException {
      checkOpen();
      boolean begun = machine.isAlive();
      try {
        machine.step(DiskStep.WRITE, path);
      } catch (CrashingMachine.InjectedFault fault) {
        if (begun) {
          writePart(from, random.nextInt(from.remaining() + 1), position);
        }
        throw fault;
      }
      if (!writePart(from, from.remaining(), position)) {
        throw machine.fail(DiskStep.WRITE, "No space left on device");
      }
    }

    @Override
    public void truncate(long size) throws IOException {
      checkOpen();
      machine.step(DiskStep.TRUNCATE, path);
      freeBytes += Math.max(0, node.size() - size);
      node.truncate(Math.toIntExact(size));
    }

    @Override
    public void sync() throws IOException {
      checkOpen();
      if (machine.skips(DiskStep.FILE_SYNC)) {
        return;
      }
      try {
        machine.step(DiskStep.FILE_SYNC, path);
      } catch (CrashingMachine.InjectedFault fault) {
        if (machine.isAlive()) {
          node.failSync(random);
        }
        throw fault;
      }
      node.sync();
    }

    @Override
    public void close() {
      closed = true;
    }

    /** Returns whether there was room for all of it. */
    private boolean writePart(ByteBuffer from, int length, long position) {
      int before = node.size();
      int fitting = (int) Math.max(0, Math.min(length, before + freeBytes - position));
      node.write(from, fitting, Math.toIntExact(position));
      freeBytes -= node.size() - before;
      return fitting == length;
    }

    private void checkOpen() throws ClosedChannelException {
      if (closed) {
        throw new ClosedChannelException();
      }
    }
  }
}
