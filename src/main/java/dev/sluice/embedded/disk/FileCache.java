package dev.sluice.embedded.disk;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.io.function.IOFunction;
import org.jspecify.annotations.Nullable;

/**
 * Lets any number of files be used with a bounded number open. The one unused for longest is closed
 * to make room; a file in use is never closed. The cache's lock guards all bookkeeping.
 */
public final class FileCache {
  private final Disk disk;
  private final int maxIdleFiles;
  private final Set<CachedFile> idle = new LinkedHashSet<>();

  public FileCache(Disk disk, int maxIdleFiles) {
    this.disk = disk;
    this.maxIdleFiles = maxIdleFiles;
  }

  /** A file that is opened when needed, and created by a write. Closing it is final. */
  public DiskFile file(Path path) {
    return file(() -> path);
  }

  /** The same, for a caller with so many files that their paths would fill the heap. */
  public DiskFile file(Supplier<Path> path) {
    return new CachedFile(path);
  }

  private final class CachedFile implements DiskFile {
    private final Supplier<Path> path;
    private volatile @Nullable DiskFile opened;
    private int users;
    private boolean closed;

    CachedFile(Supplier<Path> path) {
      this.path = path;
    }

    @Override
    public long size() throws IOException {
      return call(false, DiskFile::size);
    }

    @Override
    public void read(ByteBuffer into, long position) throws IOException {
      run(false, file -> file.read(into, position));
    }

    @Override
    public void write(ByteBuffer from, long position) throws IOException {
      run(true, file -> file.write(from, position));
    }

    @Override
    public void truncate(long size) throws IOException {
      run(true, file -> file.truncate(size));
    }

    @Override
    public void sync() throws IOException {
      run(false, DiskFile::sync);
    }

    /** Waits for an open that is under way, so that no file is created after this returns. */
    @Override
    public synchronized void close() throws IOException {
      synchronized (FileCache.this) {
        closed = true;
        idle.remove(this);
        users++;
      }
      release();
    }

    private void run(boolean create, IOConsumer<DiskFile> action) throws IOException {
      call(
          create,
          file -> {
            action.accept(file);
            return true;
          });
    }

    private <T> T call(boolean create, IOFunction<DiskFile, T> operation) throws IOException {
      synchronized (FileCache.this) {
        if (closed) {
          throw new ClosedChannelException();
        }
        idle.remove(this);
        users++;
      }
      try {
        return operation.apply(open(create));
      } finally {
        release();
      }
    }

    private synchronized DiskFile open(boolean create) throws IOException {
      DiskFile file = opened;
      if (file == null) {
        if (closed) {
          throw new ClosedChannelException();
        }
        file = create ? disk.openOrCreate(path.get()) : disk.open(path.get());
        opened = file;
      }
      return file;
    }

    private void release() throws IOException {
      DiskFile surplus;
      synchronized (FileCache.this) {
        if (--users > 0 || opened == null) {
          return;
        }
        idle.add(this);
        if (!closed && idle.size() <= maxIdleFiles) {
          return;
        }
        CachedFile evicted = closed ? this : idle.iterator().next();
        idle.remove(evicted);
        surplus = requireNonNull(evicted.opened);
        evicted.opened = null;
      }
      surplus.close();
    }
  }
}
