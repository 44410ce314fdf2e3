package dev.sluice.testkit.storage;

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

/**
 * A file system in memory, for one thread, that keeps the promises of {@link Disk} and no others:
 * what was not synced may be lost with the power. Put a {@link FaultyDisk} on it to make operations
 * fail.
 */
public final class MemoryDisk implements Disk {
  public static final long ROOMY = 1L << 40;

  private final DirectoryNode root = new DirectoryNode();

  private final Random random;
  private final Supplier<IOException> noSpace;
  private long freeBytes = ROOMY;

  public MemoryDisk() {
    this(new Random(0), () -> new IOException("No space left on device"));
  }

  /**
   * An empty disk.
   *
   * @param random decides which unsynced changes survive
   * @param noSpace makes the failure of a write that does not fit
   */
  public MemoryDisk(Random random, Supplier<IOException> noSpace) {
    this.noSpace = noSpace;
    this.random = random;
  }

  public void losePower() {
    root.losePower(random);
  }

  public void evictCleanPages() {
    root.evictCleanPages();
  }

  /** Something else has taken space, or given it back. */
  public void leaveFree(long bytes) {
    freeBytes = bytes;
  }

  /** Writes only the first bytes of a buffer, as far as they fit. */
  public void tearWrite(DiskFile file, ByteBuffer from, long position) {
    ((MemoryFile) file).writePart(from, random.nextInt(from.remaining() + 1), position);
  }

  /** Does to a file what a failed sync does. */
  public void failSync(DiskFile file) {
    ((MemoryFile) file).node.failSync(random);
  }

  public long size(Path file) {
    return find(file) instanceof FileNode node ? node.size() : 0;
  }

  @Override
  public DiskFile open(Path file) throws IOException {
    if (find(file) instanceof FileNode node) {
      return new MemoryFile(node);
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
    directory(directory).sync();
  }

  @Override
  public void rename(Path from, Path to) throws IOException {
    DiskNode node = find(from);
    if (node == null) {
      throw new NoSuchFileException(from.toString());
    }
    freeBytes += size(to);
    directory(from.getParent()).name(node, to.getFileName().toString());
  }

  @Override
  public void delete(Path path) throws IOException {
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
    for (Path name : path.normalize()) {
      node = node instanceof DirectoryNode directory ? directory.get(name.toString()) : null;
    }
    return node;
  }

  private final class MemoryFile implements DiskFile {

    private final FileNode node;
    private boolean closed;

    MemoryFile(FileNode node) {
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

      if (!writePart(from, from.remaining(), position)) {
        throw noSpace.get();
      }
    }

    @Override
    public void truncate(long size) throws IOException {
      checkOpen();
      freeBytes += Math.max(0, node.size() - size);
      node.truncate(Math.toIntExact(size));
    }

    @Override
    public void sync() throws IOException {
      checkOpen();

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
