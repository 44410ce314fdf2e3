package dev.sluice.testkit.storage;

import dev.sluice.embedded.disk.DiskFile;
import dev.sluice.embedded.disk.LocalDisk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Real files, on a disk whose free space and syncs a test controls. */
public final class FaultyDisk extends LocalDisk {
  private final List<Path> synced = new ArrayList<>();
  private long freeBytes = Long.MAX_VALUE;
  private @Nullable String failingSuffix;
  private Runnable duringSyncs = () -> {};
  private BooleanSupplier outOfDescriptors = () -> false;

  /** Asks before each open whether it fails. */
  public void failOpensIf(BooleanSupplier condition) {
    outOfDescriptors = condition;
  }

  public void duringSyncs(Runnable action) {
    duringSyncs = action;
  }

  public void leaveFree(long bytes) {
    freeBytes = bytes;
  }

  /** Fails the next sync of a file or directory whose name ends so. Later ones succeed. */
  public void failNextSyncOf(String suffix) {
    failingSuffix = suffix;
  }

  /** What has been synced, in order. */
  public List<Path> synced() {
    return synced;
  }

  @Override
  public long freeBytes(Path directory) {
    return freeBytes;
  }

  @Override
  public DiskFile open(Path file) throws IOException {
    beforeOpen(file);
    return new Watched(file, super.open(file));
  }

  @Override
  public DiskFile openOrCreate(Path file) throws IOException {
    beforeOpen(file);
    return new Watched(file, super.openOrCreate(file));
  }

  @Override
  public void syncDirectory(Path directory) throws IOException {
    beforeOpen(directory);
    beforeSync(directory);
    super.syncDirectory(directory);
  }

  @Override
  public List<String> list(Path directory) throws IOException {
    beforeOpen(directory);
    return super.list(directory);
  }

  private void beforeOpen(Path path) throws IOException {
    if (outOfDescriptors.getAsBoolean()) {
      throw new FileSystemException(path.toString(), null, "Too many open files");
    }
  }

  private void beforeSync(Path path) throws IOException {
    if (failingSuffix != null && path.toString().endsWith(failingSuffix)) {
      failingSuffix = null;
      throw new IOException("Input/output error");
    }
    duringSyncs.run();
    synced.add(path);
  }

  private final class Watched implements DiskFile {
    private final Path path;
    private final DiskFile file;

    Watched(Path path, DiskFile file) {
      this.path = path;
      this.file = file;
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
      file.write(from, position);
    }

    @Override
    public void truncate(long size) throws IOException {
      file.truncate(size);
    }

    @Override
    public void sync() throws IOException {
      beforeSync(path);
      file.sync();
    }

    @Override
    public void close() throws IOException {
      file.close();
    }
  }
}
