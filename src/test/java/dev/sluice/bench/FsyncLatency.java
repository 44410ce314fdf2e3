package dev.sluice.bench;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** What the disk takes to make one small write durable, with a pause before each. */
final class FsyncLatency {
  private static final int WRITE_BYTES = 256;
  private static final int PAGE_BYTES = 4096;
  private static final int PREALLOCATED_BYTES = 4 << 20;

  private FsyncLatency() {}

  /** Writes into blocks that are already on disk, so the file's size does not have to be synced. */
  static Latencies overwriting(Path folder, Duration length, Duration pause) {
    return measure(folder, PREALLOCATED_BYTES, length, pause);
  }

  static Latencies appending(Path folder, Duration length, Duration pause) {
    return measure(folder, 0, length, pause);
  }

  private static Latencies measure(Path folder, int preallocated, Duration length, Duration pause) {
    try (var file = FileChannel.open(folder.resolve("fsync"), CREATE_NEW, WRITE, DELETE_ON_CLOSE)) {
      while (file.position() < preallocated) {
        file.write(ByteBuffer.allocate(PAGE_BYTES));
      }
      file.force(true);
      var written = new AtomicLong();
      ByteBuffer bytes = ByteBuffer.allocateDirect(WRITE_BYTES);
      return Latencies.of(
          length,
          () -> {
            long next = written.getAndAdd(WRITE_BYTES);
            LoadThreads.pause(pause);
            return Latencies.time(
                () -> sync(file, bytes.clear(), preallocated == 0 ? next : next % preallocated));
          });
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void sync(FileChannel file, ByteBuffer bytes, long position) {
    try {
      while (bytes.hasRemaining()) {
        file.write(bytes, position + bytes.position());
      }
      file.force(false);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
