package dev.sluice.embedded.disk;

import static dev.sluice.testkit.RefusalAssertions.refusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.engine.Engine;
import dev.sluice.engine.ErrorCode;
import dev.sluice.testkit.storage.FaultyDisk;
import dev.sluice.testkit.storage.TestStorage;
import dev.sluice.testkit.storage.TestStorage.TextRecord;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OpenRetryingDiskTest {
  private final FaultyDisk disk = new FaultyDisk();

  @TempDir Path directory;

  @Test
  void writesAndCheckpointsOutlastAFailureOfEveryOpen() {
    try (var data = new TestStorage(directory, disk)) {
      var opens = new AtomicInteger();
      disk.failOpensIf(() -> opens.incrementAndGet() % 2 == 1);

      data.create("t");
      data.fill("t", 400);
      data.checkpoint();

      assertThat(opens).hasValueGreaterThan(10);
      assertThat(data.storage().health()).isEqualTo(new Engine.Health(true, Map.of()));
      disk.failOpensIf(() -> false);
      data.kill();
      data.open();
      assertThat(data.readAll("t")).hasSize(400);
    }
  }

  @Test
  void theCleanerFinishesWhicheverOfItsOpensFails() throws IOException {
    try (var data = new TestStorage(directory, disk)) {
      var untilFailure = new AtomicInteger();
      disk.failOpensIf(() -> untilFailure.decrementAndGet() == 0);
      for (int failing = 1; untilFailure.get() <= 0; failing++) {
        untilFailure.set(-1);
        data.create("t", "cleanup.policy=compact", "segment.ms=1000");
        data.append("t", List.of(TextRecord.of("k", "old"), TextRecord.of("k", "new")));
        data.create("gone");
        data.fill("gone", 1);
        data.restart(); // Which closes the files.
        data.storage().admin().delete("gone");
        data.pass(Duration.ofSeconds(1));

        untilFailure.set(failing);
        data.clean();
        int left = untilFailure.getAndSet(-1);
        data.clean();

        assertThat(data.storage().health()).isEqualTo(new Engine.Health(true, Map.of()));
        assertThat(data.readAll("t")).extracting(TextRecord::value).containsExactly("new");
        assertThat(data.files("gone", "")).isEmpty();
        data.storage().admin().delete("t");
        data.clean();
        untilFailure.set(left);
      }
    }
  }

  @Test
  void readinessIsDownWhileACheckpointWaitsForAFile() {
    try (var data = new TestStorage(directory, disk)) {
      data.create("t");
      data.fill("t", 1);
      var exhausted = new AtomicBoolean(true);
      disk.failOpensIf(exhausted::get);

      CompletableFuture<Void> checkpoint = CompletableFuture.runAsync(data::checkpoint);
      try {
        await().until(() -> !data.storage().health().ready());
        assertThat(data.storage().health().faults().toString())
            .contains("openFailed", "Too many open files");
      } finally {
        exhausted.set(false);
      }

      checkpoint.join();
      assertThat(data.storage().health().ready()).isTrue();
    }
  }

  @Test
  void aReadAndAShutdownDoNotWaitForAFile() {
    var data = new TestStorage(directory, disk);
    data.create("t");
    data.fill("t", 1);
    data.restart();
    data.fill("t", 1);
    disk.failOpensIf(() -> true);

    refusal(ErrorCode.ENGINE_UNAVAILABLE, () -> data.readAll("t"));
    data.close();

    try (var again = new TestStorage(directory)) {
      assertThat(again.readAll("t")).hasSize(2);
    }
  }
}
