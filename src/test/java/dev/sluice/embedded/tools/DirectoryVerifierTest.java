package dev.sluice.embedded.tools;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.embedded.directory.DataDirectoryException;
import dev.sluice.testkit.storage.OfflineToolScenario;
import dev.sluice.testkit.storage.RecordedReport;
import dev.sluice.testkit.storage.TestStorage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DirectoryVerifierTest extends OfflineToolScenario {
  @Test
  void whatAKillLeavesIsNoDamage() throws IOException {
    fillSegments();
    data.fill("t", 500);
    data.kill();
    Files.write(segment(90), new byte[] {1, 2, 3}, StandardOpenOption.APPEND);

    assertThat(verify(true)).contains("No damage", "Records read: 100.", "Journal entries: 1.");
  }

  @Test
  void damageIsNamedByFileAndOffsets() throws IOException {
    fillSegments();
    data.close();
    damage(segment(30), 45);
    Files.delete(segment(60));

    assertThat(verify(false))
        .contains(
            "Offsets 40 to 49 cannot be read: " + segment(30),
            "Offsets 60 to 89 cannot be read: " + segment(60) + " is missing.")
        .contains("Faults found: 2. Records read: 60.");
  }

  @Test
  void notEvenALockFileIsWritten() throws IOException {
    data.close();
    Files.delete(directory.resolve("sluice.lock"));

    assertThat(verify(true)).contains("No damage");
  }

  @Test
  void aWrongIndexIsMentionedAndIsNoDamage() throws IOException {
    fillSegments();
    data.close();
    TestStorage.flipByte(data.files("t", ".index").get(1), 5);

    assertThat(verify(true)).contains("An index of " + segment(30));
  }

  @Test
  void aDamagedStoreIsBeyondRepair() throws IOException {
    fillSegments();
    data.close();
    for (Path file : filesUnder(directory.resolve("store")).keySet()) {
      if (file.toString().endsWith(".sst")) {
        TestStorage.flipByte(file, 20);
      }
    }

    assertThat(verify(false)).contains("The store in", "Restore a backup");
    assertThat(repair(true, false)).contains("Nothing was changed");
  }

  @Test
  void aDirectoryThatIsInUseOrHoldsSomethingElseIsRefused(@TempDir Path other) {
    assertThatThrownBy(() -> DirectoryVerifier.run(directory, new RecordedReport()))
        .isInstanceOf(DataDirectoryException.class)
        .hasMessageContaining("is in use");
    assertThatThrownBy(() -> DirectoryVerifier.run(other, new RecordedReport()))
        .isInstanceOf(DataDirectoryException.class)
        .hasMessageContaining("has no sluice.properties");
    assertThat(other).isEmptyDirectory();
  }
}
