package dev.sluice.embedded.tools;

import static dev.sluice.testkit.RefusalAssertions.refusal;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Topics;
import dev.sluice.testkit.storage.FaultyDisk;
import dev.sluice.testkit.storage.OfflineToolScenario;
import dev.sluice.testkit.storage.TestStorage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BackupTest extends OfflineToolScenario {
  @TempDir Path backups;

  @Test
  void onlyFrozenSegmentsAreSharedAndNeitherSideChangesTheOther(@TempDir Path restored)
      throws IOException {
    fillSegments();
    Path backup = backUp("first");
    Map<Path, ByteBuffer> asMade = filesUnder(backup);

    assertThat(
            asMade.keySet().stream()
                .filter(file -> file.startsWith(backup.resolve("topics")) && isShared(file)))
        .map(file -> directory.resolve(backup.relativize(file)))
        .containsExactly(segment(0), segment(30), segment(60));
    data.fill("t", 50);
    data.storage().admin().advanceStarts(Map.of(data.log("t"), 30L));
    data.clean();
    data.close();
    assertThat(filesUnder(backup)).isEqualTo(asMade);

    Map<Path, ByteBuffer> original = filesUnder(directory);
    Files.move(backup, restored.resolve("data")); // Unlike a copy, this keeps the links.
    try (var copy = new TestStorage(restored.resolve("data"))) {
      assertThat(copy.readAll("t")).hasSize(100);
      copy.fill("t", 500);
      copy.storage()
          .admin()
          .alter("t", new Topics.TopicUpdate(null, Map.of("cleanup.policy", "compact"), List.of()));
      copy.storage().admin().advanceStarts(Map.of(copy.log("t"), 45L));
      copy.clean();
    }
    assertThat(filesUnder(directory)).isEqualTo(original);
  }

  @Test
  void aBackupThatFailsLeavesNothingAndTheServerGoesOn() throws IOException {
    fillSegments();
    Files.delete(segment(30));

    assertThat(refusal(ErrorCode.CORRUPT_DATA, () -> backUp("b")).detail())
        .contains(segment(30).toString());
    assertThat(backups).isEmptyDirectory();
    Path file = Files.createFile(backups.resolve("file"));
    refusal(ErrorCode.ENGINE_UNAVAILABLE, () -> data.backUp(file, "b"));
    data.fill("t", 1);
  }

  @Test
  void whileOneIsWrittenItHasNoNameWritersGoOnAndAnotherIsRefused() {
    var seen = new ArrayList<String>();
    data.close();
    var disk = new FaultyDisk();
    data = new TestStorage(directory, disk);
    disk.leaveFree(
        folder -> {
          if (folder.startsWith(backups)
              && Files.exists(folder.resolve("topics/t-0"))
              && seen.isEmpty()) {
            seen.add(refusal(ErrorCode.OVERLOADED, () -> backUp("other")).detail());
            assertThat(backups.resolve("b")).doesNotExist();
            assertThat(
                    CompletableFuture.runAsync(
                        () -> {
                          data.fill("t", 1);
                          data.checkpoint();
                        }))
                .succeedsWithin(Duration.ofSeconds(30));
          }
          return Long.MAX_VALUE;
        });
    fillSegments();

    try (var copy = new TestStorage(backUp("b"))) {
      assertThat(copy.readAll("t")).hasSize(100);
    }
    assertThat(seen).singleElement().asString().contains("Another backup");
  }

  @Test
  void aBackupNeverTakesTheLastOfADisk() {
    data.close();
    var disk = new FaultyDisk();
    data = new TestStorage(directory, disk);
    disk.leaveFree(
        folder ->
            folder.startsWith(backups)
                ? TestStorage.options(directory).minFreeBytes() + 500
                : Long.MAX_VALUE);
    fillSegments();

    refusal(ErrorCode.DISK_FULL, () -> backUp("b"));
    assertThat(backups).isEmptyDirectory();
  }

  private Path backUp(String name) {
    return Path.of(data.backUp(backups, name).location());
  }

  private static boolean isShared(Path file) {
    try {
      return (int) Files.getAttribute(file, "unix:nlink") > 1;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
