package dev.sluice.embedded.write;

import static dev.sluice.testkit.RefusalAssertions.refusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.embedded.directory.DataDirectoryException;
import dev.sluice.engine.Engine;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.SluiceException.WriteOutcome;
import dev.sluice.testkit.storage.FaultyDisk;
import dev.sluice.testkit.storage.FaultyDisk.DiskOperation;
import dev.sluice.testkit.storage.StorageScenario;
import dev.sluice.testkit.storage.TestStorage;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DiskFaultsTest extends StorageScenario {
  private final FaultyDisk disk = new FaultyDisk();

  @Override
  @BeforeEach
  public void open() {
    data = new TestStorage(directory, disk);
    data.create("orders", "segment.bytes=2000", "retention.ms=60000");
    data.fill("orders", 50);
  }

  @Test
  void belowTheFloorOnlyProduceIsRefusedAndItResumesUnaided() throws IOException {
    long floor = TestStorage.options(directory).minFreeBytes();
    leaveFree(floor - 1);

    SluiceException full = refusal(ErrorCode.DISK_FULL, () -> data.fill("orders", 1));
    assertThat(full.outcome()).isNull();
    assertThat(data.storage().health().ready()).isTrue();
    assertThat(data.storage().health().faults().get("diskFull")).contains("min-free-space");
    assertFilled("orders", 0, 50);
    commit("orders", 50);
    assertThat(commits()).containsExactly(50L);
    data.pass(Duration.ofMinutes(2));
    data.clean();
    assertThat(data.files("orders", ".log")).isEmpty();

    leaveFree(2 * floor);

    data.fill("orders", 5);
    assertFilled("orders", 50, 55);
    assertThat(data.storage().health().faults()).isEmpty();
  }

  @Test
  void aDiskThatSomethingElseFillsToTheBrimPausesAllWritesWithoutEndingThem() {
    leaveFree(0);

    refusal(ErrorCode.DISK_FULL, () -> commit("orders", 50));
    refusal(ErrorCode.DISK_FULL, data::checkpoint);
    assertFilled("orders", 0, 50);

    leaveFree(Long.MAX_VALUE);

    commit("orders", 50);
    data.checkpoint();
    assertThat(commits()).containsExactly(50L);
  }

  @Test
  void aFailedJournalSyncHasAnUnknownOutcomeAndEndsWritingUntilARestart() {
    disk.failNextSyncOf(".journal");

    SluiceException failed = refusal(ErrorCode.ENGINE_UNAVAILABLE, () -> data.fill("orders", 5));

    assertThat(failed.outcome()).isEqualTo(WriteOutcome.UNKNOWN);
    assertOutOfService();
    data.restart();
    assertThat(data.storage().health()).isEqualTo(new Engine.Health(true, Map.of()));
    data.fill("orders", 5);
    assertFilled("orders", 0, 60);
  }

  @ParameterizedTest
  @ValueSource(strings = {".log", "orders-0", "topics", "journal"})
  void aFailedSyncInACheckpointEndsWritingAndLosesNothing(String synced) {
    disk.failNextSyncOf(synced);

    refusal(ErrorCode.ENGINE_UNAVAILABLE, data::checkpoint);

    assertOutOfService();
    data.restart();
    assertFilled("orders", 0, 50);
  }

  @Test
  void theCleanerDeletesNothingOnceItsOwnWriteHasFailed() throws IOException {
    data.create("old");
    data.fill("old", 1);
    data.checkpoint();
    data.storage().admin().delete("old");
    data.pass(Duration.ofMinutes(2));
    disk.failNextSyncOf(".journal");

    data.clean();

    assertThat(data.storage().health().ready()).isFalse();
    assertThat(data.files("old", ".log")).hasSize(1);
  }

  @Test
  void aRewriteThatIsCutShortAndCannotBeDeletedEndsWriting() {
    disk.before(
        DiskOperation.CREATE,
        file -> {
          if (file.toString().endsWith(".swap")) {
            data.stopCleaning();
          }
        });
    disk.before(
        DiskOperation.DELETE,
        file -> {
          if (file.toString().endsWith(".swap")) {
            throw new IOException("Input/output error");
          }
        });
    data.create("prices", "cleanup.policy=compact", "segment.ms=1000");
    data.fill("prices", 1000);
    data.pass(Duration.ofSeconds(2));

    data.clean();

    assertThat(data.storage().health().ready()).isFalse(); // The next pass would reuse the file.
  }

  @Test
  void aFirstStartMakesDurableADirectoryThatItFinds(@TempDir Path parent) throws IOException {
    Path made = Files.createDirectory(parent.resolve("made"));

    new TestStorage(made.resolve("data"), disk).close();

    assertThat(disk.synced()).contains(parent, made);
  }

  @ParameterizedTest
  @ValueSource(strings = {"*.sst", "MANIFEST-*", "CURRENT"})
  void aDamagedStoreStopsStartUpBeforeAnyLogIsTouched(String glob) throws IOException {
    data.checkpoint();
    data.fill("orders", 50); // Recovery would cut these from the segments.
    data.kill();
    try (var files = Files.newDirectoryStream(directory.resolve("store"), glob)) {
      for (Path file : files) {
        TestStorage.flipByte(file, 10);
      }
    }
    Map<Path, ByteBuffer> before = logsAndJournal();

    assertThatThrownBy(data::open)
        .isInstanceOf(DataDirectoryException.class)
        .hasMessageContainingAll(
            directory.resolve("store").toString(), "No log was touched", "backup");

    assertThat(logsAndJournal()).isEqualTo(before);
  }

  @Test
  void aStoreThatHasLostItsLastCheckpointStopsStartUpBeforeAnyLogIsTouched() throws IOException {
    data.checkpoint();
    data.fill("orders", 50);
    data.checkpoint();
    data.fill("orders", 50);
    data.checkpoint();
    data.kill();
    try (var files = Files.newDirectoryStream(directory.resolve("store"), "MANIFEST-*")) {
      for (Path file : files) {
        try (var manifest = new RandomAccessFile(file.toFile(), "rw")) {
          manifest.setLength(manifest.length() / 2); // RocksDB takes this for a torn write.
        }
      }
    }
    Map<Path, ByteBuffer> before = logsAndJournal();

    assertThatThrownBy(data::open)
        .isInstanceOf(DataDirectoryException.class)
        .hasMessageContainingAll("store", "No log was touched");

    assertThat(logsAndJournal()).isEqualTo(before);
  }

  private void assertOutOfService() {
    int syncs = disk.synced().size();
    assertThat(refusal(ErrorCode.ENGINE_UNAVAILABLE, () -> data.fill("orders", 1)).outcome())
        .isNull();
    refusal(ErrorCode.ENGINE_UNAVAILABLE, () -> commit("orders", 1));
    refusal(ErrorCode.ENGINE_UNAVAILABLE, data::checkpoint);
    assertThat(disk.synced()).hasSize(syncs);
    assertThat(data.storage().health().ready()).isFalse();
    assertThat(data.storage().health().faults().get("writeFailed"))
        .contains("Input/output error", "restart");
    assertFilled("orders", 0, 50);
  }

  private void leaveFree(long bytes) {
    disk.leaveFree(bytes);
    data.pass(Duration.ofSeconds(1));
  }

  private Map<Path, ByteBuffer> logsAndJournal() throws IOException {
    var contents = new TreeMap<Path, ByteBuffer>();
    for (List<Path> files : List.of(data.files("orders", ""), data.journalFiles())) {
      for (Path file : files) {
        contents.put(file, ByteBuffer.wrap(Files.readAllBytes(file)));
      }
    }
    return contents;
  }
}
