package dev.sluice.embedded.directory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.storage.FaultyDisk;
import dev.sluice.testkit.storage.TestStorage;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DirectorySyncTest {
  /** Otherwise power loss could bring back a file that a killed recovery had deleted. */
  @Test
  void aLogsDirectoryIsSyncedOnceWhenItFirstGrowsAfterAStart(@TempDir Path directory) {
    var disk = new FaultyDisk();
    try (var data = new TestStorage(directory, disk)) {
      data.create("t");
      data.fill("t", 1);
      data.restart();
      disk.synced().clear();

      for (int i = 0; i < 2; i++) {
        data.fill("t", 1);
        data.checkpoint();
      }

      assertThat(disk.synced()).containsOnlyOnce(data.log("t").identity().directory());
    }
  }
}
