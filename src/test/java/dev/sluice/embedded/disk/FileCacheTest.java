package dev.sluice.embedded.disk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.testkit.storage.FaultyDisk;
import dev.sluice.testkit.storage.FaultyDisk.DiskOperation;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileCacheTest {
  @TempDir Path directory;

  @Test
  void manyFilesAreUsedWithFewOpen() throws IOException {
    var disk = new FaultyDisk();
    var cache = new FileCache(disk, 3);
    List<DiskFile> files =
        IntStream.range(0, 20).mapToObj(i -> cache.file(directory.resolve("f" + i))).toList();
    for (int i = 0; i < files.size(); i++) {
      files.get(i).write(ByteBuffer.wrap(new byte[] {(byte) i}), 0);
      assertThat(disk.openFiles()).isLessThanOrEqualTo(3);
    }

    for (int i = 0; i < files.size(); i++) {
      ByteBuffer read = ByteBuffer.allocate(1);
      files.get(i).read(read, 0);
      assertThat(read.get(0)).isEqualTo((byte) i);
      files.get(i).close();
    }
    assertThat(disk.openFiles()).isZero();
    assertThatThrownBy(files.get(0)::size).isInstanceOf(ClosedChannelException.class);
  }

  @Test
  void readingAFileDoesNotCreateIt() {
    DiskFile file = new FileCache(new LocalDisk(), 3).file(directory.resolve("absent"));

    assertThatThrownBy(file::size).isInstanceOf(NoSuchFileException.class);
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void aWriteThatIsUnderWayCreatesNoFileOnceCloseHasReturned(@TempDir Path folder)
      throws Exception {
    var mayOpen = new Semaphore(0);
    var slowDisk = new FaultyDisk();
    slowDisk.before(DiskOperation.OPEN, path -> mayOpen.acquireUninterruptibly());
    Path path = folder.resolve("late");
    DiskFile file = new FileCache(slowDisk, 1).file(path);
    var write =
        new FutureTask<>(
            () -> {
              file.write(ByteBuffer.allocate(1), 0);
              return true;
            });
    var closeAndDelete =
        new FutureTask<>(
            () -> {
              file.close();
              return Files.deleteIfExists(path);
            });
    var closer = new Thread(closeAndDelete);

    new Thread(write).start();
    Awaitility.await().until(mayOpen::hasQueuedThreads);
    closer.start();
    Awaitility.await().until(() -> closer.getState() != Thread.State.RUNNABLE);
    mayOpen.release();
    write.get();
    closeAndDelete.get();

    assertThat(path).doesNotExist();
  }
}
