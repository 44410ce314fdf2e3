package dev.sluice.embedded.disk;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.apache.commons.io.function.IORunnable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * What follows a failure to open a file or directory, as when the system is out of descriptors.
 * Unlike a failed write it leaves nothing in doubt, so it is tried again: in place within {@link
 * #retrying}, and by the caller's next run within {@link #postponing}. Elsewhere, as in a read or
 * at start-up, the caller gets the failure.
 */
public final class OpenRetries {
  private static final Logger LOG = LoggerFactory.getLogger(OpenRetries.class);
  private static final Duration PAUSE = Duration.ofMillis(100);

  private final ThreadLocal<RetryMode> mode = ThreadLocal.withInitial(() -> RetryMode.FAIL);
  private final Map<Thread, String> failures = new ConcurrentHashMap<>();
  private volatile boolean postponed;
  private volatile boolean stopped;

  private enum RetryMode {
    FAIL,
    RETRY,
    POSTPONE
  }

  /** A step that fails with a {@link FileSystemException} only if it could not open its path. */
  interface OpenCall<T> {
    T run() throws IOException;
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

  /** Ends all retries, for a shutdown. */
  public void stop() {
    stopped = true;
  }

  <T> T open(OpenCall<T> opening) throws IOException {
    try {
      while (true) {
        try {
          return opening.run();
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
