package dev.sluice.embedded.disk;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.apache.commons.io.function.IORunnable;
import org.apache.commons.io.function.IOSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * A disk that handles a failure to open a file or directory, as when the system is out of
 * descriptors. Unlike a failed write, that leaves nothing in doubt, so it is safe to try again.
 * What happens depends on the calling thread: within {@link #retrying} it pauses and retries, and
 * within {@link #postponing} the work is abandoned until its next run. Anywhere else, as in a read
 * or at start-up, the caller gets the failure.
 */
public final class OpenRetryingDisk implements Disk {
  private static final Logger LOG = LoggerFactory.getLogger(OpenRetryingDisk.class);
  private static final Duration PAUSE = Duration.ofMillis(100);

  private final Disk disk;
  private final ThreadLocal<RetryMode> mode = ThreadLocal.withInitial(() -> RetryMode.FAIL);
  private final Map<Thread, String> failures = new ConcurrentHashMap<>();
  private volatile boolean postponed;
  private volatile boolean stopped;

  private enum RetryMode {
    FAIL,
    RETRY,
    POSTPONE
  }

  public OpenRetryingDisk(Disk disk) {
    this.disk = disk;
  }

  /** Runs work that cannot be given up halfway. */
  public void retrying(IORunnable work) throws IOException {
    run(RetryMode.RETRY, work);
  }

  /** Runs work that can be given up at any open, and begun again later. */
  public void postponing(IORunnable work) throws IOException {
    try {
      run(RetryMode.POSTPONE, work);
    } catch (PostponedException e) {
      LOG.atLevel(postponed ? Level.DEBUG : Level.WARN)
          .log("Cleaning is put off until a file can be opened ({})", e.getMessage());
      postponed = true;
    }
  }

  /** Why a thread is retrying, or null if none is. */
  public @Nullable String failure() {
    return failures.values().stream().findAny().orElse(null);
  }

  /** Ends all retries, so that a shutdown does not hang on a file that cannot be opened. */
  public void stop() {
    stopped = true;
  }

  @Override
  public DiskFile open(Path file) throws IOException {
    return opening(() -> disk.open(file));
  }

  @Override
  public DiskFile openOrCreate(Path file) throws IOException {
    return opening(() -> disk.openOrCreate(file));
  }

  @Override
  public List<String> list(Path directory) throws IOException {
    return opening(() -> disk.list(directory));
  }

  /** A failure of the sync itself is a plain {@link IOException}, which is never retried. */
  @Override
  public void syncDirectory(Path directory) throws IOException {
    opening(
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
  public long freeBytes(Path directory) {
    return disk.freeBytes(directory);
  }

  @Override
  public @Nullable Closeable tryLock(Path file) throws IOException {
    return disk.tryLock(file);
  }

  /** The call must throw {@link FileSystemException} only if it could not open its path. */
  private <T> T opening(IOSupplier<T> call) throws IOException {
    try {
      while (true) {
        try {
          return call.get();
        } catch (NoSuchFileException e) {
          throw e;
        } catch (FileSystemException e) {
          pauseOrThrow(e);
        }
      }
    } finally {
      failures.remove(Thread.currentThread());
    }
  }

  private void pauseOrThrow(FileSystemException failure) throws IOException {
    if (mode.get() == RetryMode.POSTPONE) {
      throw new PostponedException(failure);
    }
    if (mode.get() == RetryMode.FAIL || stopped) {
      throw failure;
    }
    String detail =
        "A file cannot be opened (%s). Writes that need it wait, and resume once it can be."
            .formatted(failure);
    if (failures.put(Thread.currentThread(), detail) == null) {
      LOG.warn(detail);
    }
    LockSupport.parkNanos(PAUSE.toNanos());
  }

  private void run(RetryMode wanted, IORunnable work) throws IOException {
    RetryMode outer = mode.get();
    mode.set(wanted);
    try {
      work.run();
    } finally {
      mode.set(outer);
    }
  }

  private static final class PostponedException extends IOException {
    private static final long serialVersionUID = 1;

    PostponedException(FileSystemException cause) {
      super(cause);
    }
  }
}
