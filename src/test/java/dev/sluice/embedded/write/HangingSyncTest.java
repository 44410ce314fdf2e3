package dev.sluice.embedded.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.engine.Engine.Health;
import dev.sluice.testkit.storage.FaultyDisk;
import dev.sluice.testkit.storage.TestStorage;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HangingSyncTest {
  @Test
  void whileASyncHangsTheEngineIsNotReady(@TempDir Path directory) {
    var disk = new FaultyDisk();
    var seen = new ArrayList<Health>();
    var timed = new ArrayList<Duration>();
    try (var test = new TestStorage(directory, disk)) {
      test.create("orders");
      test.storage().onSync(timed::add);
      disk.duringSyncs(
          () -> {
            disk.duringSyncs(() -> {});
            test.pass(Duration.ofSeconds(29));
            seen.add(test.storage().health());
            test.pass(Duration.ofSeconds(2));
            seen.add(test.storage().health());
          });

      test.fill("orders", 1);

      assertThat(seen).map(Health::ready).containsExactly(true, false);
      assertThat(seen.get(1).faults()).containsOnlyKeys("writeStalled");
      assertThat(timed).containsExactly(Duration.ofSeconds(31));
      assertThat(test.storage().health().ready()).isTrue();
    }
  }
}
