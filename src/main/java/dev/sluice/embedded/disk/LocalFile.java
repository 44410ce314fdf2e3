package dev.sluice.embedded.disk;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;

/**
 * A file of the machine's own file system.
 *
 * <p>An interrupt closes a {@code FileChannel} for every thread that shares it. An {@link
 * AsynchronousFileChannel} ignores interrupts, and with an executor that runs each operation on the
 * calling thread it makes the same system calls.
 */
final class LocalFile implements DiskFile {
  /** The JDK keeps, for each thread, a native buffer as large as its largest heap transfer. */
  private static final int MAX_HEAP_TRANSFER_BYTES = 128 * 1024;

  private static final ExecutorService CALLING_THREAD =
      new ThreadPoolExecutor(0, 1, 0, TimeUnit.SECONDS, new SynchronousQueue<>()) {
        @Override
        public void execute(Runnable operation) {
          operation.run();
        }
      };

  private final AsynchronousFileChannel channel;

  LocalFile(Path path, OpenOption... options) throws IOException {
    channel = AsynchronousFileChannel.open(path, Set.of(options), CALLING_THREAD);
  }

  @Override
  public long size() throws IOException {
    return channel.size();
  }

  @Override
  public void read(ByteBuffer into, long position) throws IOException {
    transfer(into, position, channel::read);
  }

  @Override
  public void write(ByteBuffer from, long position) throws IOException {
    transfer(from, position, channel::write);
  }

  @Override
  public void truncate(long size) throws IOException {
    channel.truncate(size);
  }

  @Override
  public void sync() throws IOException {
    channel.force(false);
  }

  void syncWithMetadata() throws IOException {
    channel.force(true);
  }

  boolean tryLock(boolean shared) throws IOException {
    return channel.tryLock(0, Long.MAX_VALUE, shared) != null;
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }

  private static void transfer(
      ByteBuffer buffer, long position, BiFunction<ByteBuffer, Long, Future<Integer>> step)
      throws IOException {
    int maxBytes = buffer.isDirect() ? Integer.MAX_VALUE : MAX_HEAP_TRANSFER_BYTES;
    for (long at = position; buffer.hasRemaining(); ) {
      ByteBuffer part = buffer.slice(buffer.position(), Math.min(buffer.remaining(), maxBytes));
      int moved = resultOf(step.apply(part, at));
      if (moved < 0) {
        throw new EOFException("The file ends at byte " + at);
      }
      buffer.position(buffer.position() + moved);
      at += moved;
    }
  }

  private static int resultOf(Future<Integer> operation) throws IOException {
    boolean interrupted = false;
    try {
      while (true) {
        try {
          return operation.get();
        } catch (InterruptedException e) { // Only on Windows, where the system does the waiting.
          interrupted = true;
        } catch (ExecutionException e) {
          throw e.getCause() instanceof IOException failure ? failure : new IOException(e);
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
