package dev.sluice.embedded.write;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.coordinator.rows.MetadataTableId;
import dev.sluice.coordinator.rows.RowEdits;
import dev.sluice.embedded.directory.DataDirectoryException;
import dev.sluice.embedded.disk.LocalDisk;
import dev.sluice.testkit.storage.StorageScenario;
import dev.sluice.testkit.storage.TestStorage;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StartupRecoveryTest extends StorageScenario {
  @Test
  void whatWasAcknowledgedOnEitherSideOfACheckpointSurvivesAKill() {
    data.create("t", "segment.bytes=20000");
    data.fill("t", 700);
    data.checkpoint();
    data.fill("t", 900);
    data.storage()
        .submit(new RowEdits().put(MetadataTableId.GROUPS, new byte[] {1}, new byte[] {2}))
        .join();

    for (int kills = 0; kills < 2; kills++) {
      data.kill();
      data.open();
      assertFilled("t", 0, 1600);
      assertThat(data.storage().store().get(MetadataTableId.GROUPS, new byte[] {1}))
          .containsExactly(2);
    }
  }

  @Test
  void aTornLastEntryIsDroppedWholeAndItsOffsetsAreUsedAgain() throws IOException {
    data.create("t");
    data.fill("t", 3);
    data.fill("t", 5);
    data.kill();
    try (var journal = new RandomAccessFile(data.journalFiles().get(0).toFile(), "rw")) {
      journal.setLength(positionOf(TestStorage.valueOf(6)));
    }
    data.open();

    assertFilled("t", 0, 3);
    data.fill("t", 1);
    data.kill();
    data.open();
    assertFilled("t", 0, 4);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 1400})
  void damageToASyncedEntryStopsStartUpAndCutsNothing(int offset) throws IOException {
    data.create("t");
    data.fill("t", 700);
    data.fill("t", 701);
    data.kill();
    Path journal = data.journalFiles().get(0);
    TestStorage.flipByte(journal, positionOf(TestStorage.valueOf(offset)));
    byte[] damaged = Files.readAllBytes(journal);
    long segmentSize = Files.size(data.files("t", ".log").get(0));

    assertThatThrownBy(data::open)
        .isInstanceOf(DataDirectoryException.class)
        .hasMessageContainingAll("journal is damaged", journal.toString());
    assertThat(journal).hasBinaryContent(damaged);
    assertThat(data.files("t", ".log").get(0)).hasSize(segmentSize);
  }

  @ParameterizedTest
  @CsvSource({
    "store, store",
    "journal, journal is damaged",
    "sluice.properties, holds data but no"
  })
  void aMissingPartStopsStartUpAndDeletesNoSegment(String part, String message) throws IOException {
    data.create("t");
    data.fill("t", 10);
    data.close();
    Files.move(directory.resolve(part), directory.resolve("aside"));

    assertThatThrownBy(data::open)
        .isInstanceOf(DataDirectoryException.class)
        .hasMessageContaining(message);
    assertThat(data.files("t", ".log").get(0)).isNotEmptyFile();
  }

  @Test
  void aChangedDigitOfTheSaltStopsStartUpRatherThanDropTheJournal() throws IOException {
    data.create("t");
    data.checkpoint();
    data.fill("t", 10);
    data.kill();
    Path identity = directory.resolve("sluice.properties");
    String text = Files.readString(identity);
    Files.writeString(identity, text.replaceFirst("(salt=-?)\\d", "$1"));

    assertThatThrownBy(data::open).hasMessageContaining(identity + " is damaged");

    Files.writeString(identity, "\uFEFF" + text.replace("\n", "\r\n")); // As an editor may save it.
    data.open();
    assertFilled("t", 0, 10);
  }

  @Test
  void aCopyThatDroppedTheEmptyDirectoryOfTopicsWorks() throws IOException {
    data.close();
    Files.delete(directory.resolve("topics"));
    data.open();
    data.create("t");
    data.fill("t", 10);
    data.checkpoint();

    assertFilled("t", 0, 10);
  }

  @Test
  void aSecondEngineIsRefusedTheDirectory() {
    assertThatThrownBy(() -> new TestStorage(directory))
        .isInstanceOf(DataDirectoryException.class)
        .hasMessageContaining("in use by another Sluice");
  }

  @Test
  void aNewerFormatIsRefusedUntouched() throws IOException {
    data.close();
    Path identity = directory.resolve("sluice.properties");
    Files.writeString(
        identity, Files.readString(identity).replace("format.version=2", "format.version=3"));
    Files.delete(directory.resolve("sluice.lock"));

    assertThatThrownBy(data::open).hasMessageContaining("format version 3");
    assertThat(directory.resolve("sluice.lock")).doesNotExist();
  }

  @Test
  void aTopicCreatedAgainInheritsNothingEvenBeforeTheOldFilesAreGone() throws IOException {
    data.create("t");
    data.fill("t", 900);
    data.checkpoint();
    data.storage().admin().delete("t");
    data.create("t");
    data.fill("t", 2);
    data.kill();
    data.open();
    data.clean();
    data.restart();

    assertFilled("t", 0, 2);
    assertThat(new LocalDisk().list(directory.resolve("topics")))
        .singleElement()
        .asString()
        .startsWith("t~");
  }

  @Test
  void namesThatAFileSystemWouldConfuseOrRefuseGetDirectoriesOfTheirOwn() throws IOException {
    List<String> names = List.of("orders", "ORDERS", "n".repeat(249), "n".repeat(248) + "m");
    for (int i = 0; i < names.size(); i++) {
      data.create(names.get(i));
      data.fill(names.get(i), i + 1);
    }
    data.restart();

    for (int i = 0; i < names.size(); i++) {
      assertFilled(names.get(i), 0, i + 1);
    }
    assertThat(
            new LocalDisk()
                .list(directory.resolve("topics")).stream()
                    .map(name -> name.toLowerCase(Locale.ROOT)))
        .hasSize(4)
        .doesNotHaveDuplicates()
        .contains("orders-0");
  }

  @Test
  void checkpointsKeepTheJournalToTwoFiles() throws IOException {
    data.create("t");
    for (int round = 0; round < 6; round++) {
      data.fill(
          "t", 300 - 50 * round); // Shorter each time, so old entries remain in a reused file.
      data.checkpoint();
    }
    data.fill("t", 1);
    assertThat(data.journalFiles()).hasSize(2);

    data.kill();
    data.open();
    assertFilled("t", 0, 1051);
  }

  @Test
  void anInterruptedReaderClosesNoFile() {
    data.create("t");
    data.fill("t", 900);
    data.checkpoint();

    Thread.currentThread().interrupt();
    data.readAll("t");
    assertThat(Thread.interrupted()).isTrue();
    data.fill("t", 900);
    assertFilled("t", 0, 1800);
  }

  private long positionOf(String text) throws IOException {
    return new String(Files.readAllBytes(data.journalFiles().get(0)), ISO_8859_1).indexOf(text);
  }
}
