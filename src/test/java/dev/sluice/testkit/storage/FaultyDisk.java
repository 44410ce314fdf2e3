package dev.sluice.testkit.storage;

import dev.sluice.embedded.disk.Disk;
import dev.sluice.embedded.disk.DiskFile;
import dev.sluice.embedded.disk.LocalDisk;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.ToLongFunction;
import org.apache.commons.io.function.IOConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The disk that tests inject faults into. It passes each operation on to real files or to a {@link
 * MemoryDisk}, after a hook that may watch it, delay it, fail it or skip it. Each kind of operation
 * has at most one hook, so setting one replaces the last.
 */
public final class FaultyDisk implements Disk {
  private final Disk disk;
  private final Map<DiskOperation, DiskHook> hooks = new ConcurrentHashMap<>();
  private final List<Path> synced = Collections.synchronizedList(new ArrayList<>());
  private final Set<DiskFile> openFiles = ConcurrentHashMap.newKeySet();
  private volatile ToLongFunction<Path> freeBytes;

  /** What can be hooked. */
  public enum DiskOperation {
    /** Anything that needs a descriptor: opening a file, and listing or syncing a directory. */
    OPEN,
    /** Making a file or directory that does not exist yet. */
    CREATE,
    WRITE,
    TRUNCATE,
    RENAME,
    DELETE,
    FILE_SYNC,
    DIRECTORY_SYNC
  }

  /**
   * An operation that is about to happen.
   *
   * @param file the underlying disk's file, for an operation on an open file
   * @param bytes what a write puts at {@code position}
   */
  public record DiskCall(
      DiskOperation operation,
      Path path,
      @Nullable DiskFile file,
      @Nullable ByteBuffer bytes,
      long position) {}

  /** Runs before an operation, and fails it by throwing. */
  public interface DiskHook {
    /** Returning false skips a sync, and has no effect on anything else. */
    boolean allows(DiskCall call) throws IOException;
  }

  /** Real files, on a disk that claims to have unlimited room. */
  public FaultyDisk() {
    this(new LocalDisk());
    leaveFree(Long.MAX_VALUE);
  }

  public FaultyDisk(Disk disk) {
    this.disk = disk;
    this.freeBytes = disk::freeBytes;
  }

  public void intercept(DiskOperation operation, DiskHook hook) {
    hooks.put(operation, hook);
  }

  public void before(DiskOperation operation, IOConsumer<Path> action) {
    intercept(
        operation,
        call -> {
          action.accept(call.path());
          return true;
        });
  }

  /** Asks before each open whether the process is out of descriptors. */
  public void failOpensIf(BooleanSupplier condition) {
    before(
        DiskOperation.OPEN,
        path -> {
          if (condition.getAsBoolean()) {
            throw new FileSystemException(path.toString(), null, "Too many open files");
          }
        });
  }

  public void duringSyncs(Runnable action) {
    beforeSyncs(path -> action.run());
  }

  /** Fails the next sync of a file or directory whose name ends so. Later ones succeed. */
  public void failNextSyncOf(String suffix) {
    var failed = new AtomicBoolean();
    beforeSyncs(
        path -> {
          if (path.toString().endsWith(suffix) && !failed.getAndSet(true)) {
            throw new IOException("Input/output error");
          }
        });
  }

  public void leaveFree(long bytes) {
    leaveFree(directory -> bytes);
  }

  /** Answers each question about a directory's free space. */
  public void leaveFree(ToLongFunction<Path> bytes) {
    freeBytes = bytes;
  }

  /** What has been synced, in order. */
  public List<Path> synced() {
    return synced;
  }

  public int openFiles() {
    return openFiles.size();
  }

  @Override
  public DiskFile open(Path file) throws IOException {
    allows(DiskOperation.OPEN, file);
    return new HookedFile(file, disk.open(file));
  }

  @Override
  public DiskFile openOrCreate(Path file) throws IOException {
    allows(DiskOperation.OPEN, file);
    beforeCreating(file);
    return new HookedFile(file, disk.openOrCreate(file));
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
  public List<String> list(Path directory) throws IOException {
    allows(DiskOperation.OPEN, directory);
    return disk.list(directory);
  }

  @Override
  public void createDirectory(Path directory) throws IOException {
    beforeCreating(directory);
    disk.createDirectory(directory);
  }

  @Override
  public void syncDirectory(Path directory) throws IOException {
    allows(DiskOperation.OPEN, directory);
    if (allows(DiskOperation.DIRECTORY_SYNC, directory)) {
      synced.add(directory);
      disk.syncDirectory(directory);
    }
  }

  @Override
  public void rename(Path from, Path to) throws IOException {
    allows(DiskOperation.RENAME, from);
    disk.rename(from, to);
  }

  @Override
  public void delete(Path path) throws IOException {
    allows(DiskOperation.DELETE, path);
    disk.delete(path);
  }

  @Override
  public long freeBytes(Path directory) {
    return freeBytes.applyAsLong(directory);
  }

  @Override
  public @Nullable Closeable tryLock(Path file) throws IOException {
    beforeCreating(file);
    return disk.tryLock(file);
  }

  private void beforeSyncs(IOConsumer<Path> action) {
    before(DiskOperation.FILE_SYNC, action);
    before(DiskOperation.DIRECTORY_SYNC, action);
  }

  private void beforeCreating(Path path) throws IOException {
    if (!exists(path)) {
      allows(DiskOperation.CREATE, path);
    }
  }

  private boolean allows(DiskOperation operation, Path path) throws IOException {
    return allows(new DiskCall(operation, path, null, null, 0));
  }

  private boolean allows(DiskCall call) throws IOException {
    DiskHook hook = hooks.get(call.operation());
    return hook == null || hook.allows(call);
  }

  private final class HookedFile implements DiskFile {
    private final Path path;
    private final DiskFile file;

    HookedFile(Path path, DiskFile file) {
      this.path = path;
      this.file = file;
      openFiles.add(file);
    }

    @Override
    public long size() throws IOException {
      return file.size();
    }

    @Override
    public void read(ByteBuffer into, long position) throws IOException {
      file.read(into, position);
    }

    @Override
    public void write(ByteBuffer from, long position) throws IOException {
      allows(new DiskCall(DiskOperation.WRITE, path, file, from, position));
      file.write(from, position);
    }

    @Override
    public void truncate(long size) throws IOException {
      allows(new DiskCall(DiskOperation.TRUNCATE, path, file, null, size));
      file.truncate(size);
    }

    @Override
    public void sync() throws IOException {
      if (allows(new DiskCall(DiskOperation.FILE_SYNC, path, file, null, 0))) {
        synced.add(path);
        file.sync();
      }
    }

    @Override
    public void close() throws IOException {
      openFiles.remove(file);
      file.close();
    }
  }
}
