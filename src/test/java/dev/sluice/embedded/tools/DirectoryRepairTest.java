package dev.sluice.embedded.tools;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.testkit.storage.FaultyDisk;
import dev.sluice.testkit.storage.FaultyDisk.DiskOperation;
import dev.sluice.testkit.storage.OfflineToolScenario;
import dev.sluice.testkit.storage.RecordedReport;
import dev.sluice.testkit.storage.TestStorage;
import dev.sluice.testkit.storage.TestStorage.TextRecord;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DirectoryRepairTest extends OfflineToolScenario {
  @Test
  void readersStepOverADamagedBatchWhoseBytesAreKept(@TempDir Path backup) throws IOException {
    fillSegments();
    data.close();
    damage(segment(30), 45);
    Path shared = Files.createLink(backup.resolve("link"), segment(30));
    String damaged = Files.readString(shared, ISO_8859_1);

    assertThat(repair(false, true)).contains("t-0 now step over offsets 40 to 49");

    data.open();
    assertHolds(offset -> offset < 40 || offset >= 50, 100);
    assertThat(data.read("t", 43, 1)).extracting(TextRecord::offset).containsExactly(50L);
    assertThat(shared).content(ISO_8859_1).isEqualTo(damaged);
    assertThat(setAside())
        .singleElement()
        .satisfies(
            copy ->
                assertThat(Files.readString(copy, ISO_8859_1))
                    .isSubstringOf(damaged)
                    .contains(TestStorage.valueOf(40), TestStorage.valueOf(49)));
  }

  @Test
  void aDamagedActiveSegmentKeepsWhatTheJournalHasAfterIt() throws IOException {
    fillSegments();
    data.fill("t", 500);
    data.kill();
    damage(segment(0), 0);
    damage(segment(90), 99);

    repair(false, true);

    data.open();
    data.fill("t", 5);
    data.restart();
    assertHolds(offset -> offset >= 10 && (offset < 90 || offset >= 100), 605);
  }

  @Test
  void shortAndMissingFilesBecomeGaps() throws IOException {
    fillSegments();
    data.close();
    try (var file = new RandomAccessFile(segment(30).toFile(), "rw")) {
      file.setLength(file.length() / 2);
    }
    Files.delete(segment(90));

    assertThat(repair(false, true))
        .contains("offsets 40 to 59", "offsets 90 to 99. Their bytes were missing.");

    data.open();
    assertThat(data.log("t").read(90, 1, 1, true).nextOffset()).isEqualTo(100);
    data.fill("t", 1);
    assertHolds(offset -> offset < 40 || (offset >= 60 && offset < 90) || offset == 100, 101);
  }

  @ParameterizedTest
  @ValueSource(strings = {"topics/t-0", "topics"})
  void aMissingPartitionKeepsItsOffsets(String missing) throws IOException {
    fillSegments();
    data.close();
    FileCopies.deleteTree(directory.resolve(missing));

    repair(false, true);

    data.open();
    data.fill("t", 1);
    assertFilled("t", 100, 101);
  }

  @Test
  void aRepairThatDiesBeforeItsRenameHasStillHappened() throws IOException {
    fillSegments();
    data.close();
    damage(segment(30), 45);
    var dying = new FaultyDisk();
    dying.before(
        DiskOperation.RENAME,
        from -> {
          throw new IOException("died");
        });

    assertThatThrownBy(() -> DirectoryRepair.run(dying, directory, false, new RecordedReport()))
        .hasMessage("died");

    verify(true);
    assertThat(setAside()).hasSize(1);
    data.open();
    assertHolds(offset -> offset < 40 || offset >= 50, 100);
  }

  @Test
  void aDamagedJournalIsCutOnlyOnRequestAndIsKept() throws IOException {
    data.create("t");
    for (int entry = 2; entry <= 5; entry++) {
      data.fill("t", 400);
    }
    data.create("later");
    data.kill();
    Path journal = data.journalFiles().get(0);
    damage(journal, 450);
    byte[] damaged = Files.readAllBytes(journal);

    assertThat(verify(false)).contains("entry 3", journal.toString(), "--cut-journal");
    assertThat(repair(false, false))
        .contains(
            "entries 3 to 6", "unknown: 1.", "t-0 loses offsets 400 to 1599", "Topic 'later'");
    repair(true, true);

    assertThat(setAside())
        .hasSize(2)
        .first()
        .satisfies(copy -> assertThat(copy).hasBinaryContent(damaged));
    data.open();
    data.fill("t", 1);
    data.restart();
    assertFilled("t", 0, 401);
  }

  @Test
  void aCutLeavesNoCommitOrLogStartAheadOfTheLog() throws IOException {
    data.create("t");
    data.fill("t", 10);
    data.fill("t", 10);
    data.storage().admin().advanceStarts(Map.of(data.log("t"), 15L));
    commit("t", 20);
    data.storage().store().sync();
    data.kill();
    damage(data.journalFiles().get(0), 12);

    assertThat(repair(true, true))
        .contains("The log start in t-0 is 15", "group 'g' in t-0 is 20, past the log's end at 10");

    data.open();
    assertThat(commits()).containsExactly(10L);
    data.fill("t", 2);
    commit("t", 11); // Under a sequence that the store had once seen.
    data.kill();
    data.open();
    assertThat(commits()).containsExactly(11L);
    assertFilled("t", 10, 12);
  }

  @Test
  void aMissingJournalIsCutAtTheCheckpoint() throws IOException {
    fillSegments();
    data.fill("t", 5);
    data.kill();
    FileCopies.deleteTree(directory.resolve("journal"));

    repair(true, true);

    data.open();
    assertFilled("t", 0, 100);
  }

  private Set<Path> setAside() throws IOException {
    return filesUnder(directory.resolve("damaged")).keySet();
  }

  private void assertHolds(LongPredicate kept, long end) {
    assertThat(data.readAll("t").stream().map(record -> record.offset() + record.value()))
        .containsExactlyElementsOf(
            LongStream.range(0, end)
                .filter(kept)
                .mapToObj(i -> i + TestStorage.valueOf(i))
                .toList());
  }

  @Test
  void aRepairedSegmentIsKeptFromItsLastArrival() throws IOException {
    data.create("t");
    for (int offset = 0; offset < 2; offset++) {
      data.pass(Duration.ofDays(3));
      data.append("t", List.of(new TextRecord(0, 1, "k", TestStorage.valueOf(offset))));
      data.checkpoint();
    }
    data.close();
    damage(segment(0), 0);
    repair(false, true);

    data.pass(Duration.ofDays(7));
    data.open();
    data.clean();

    assertThat(data.readAll("t")).extracting(TextRecord::offset).containsExactly(1L);
  }
}
