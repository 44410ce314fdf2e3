package dev.sluice.embedded.storage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Place;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RetentionTest extends StorageScenario {
  @Test
  void aQuietTopicExpiresWhollyAndItsOffsetsGoOn() throws IOException {
    data.create("t", "retention.ms=60000");
    data.fill("t", 10);
    data.pass(Duration.ofSeconds(60));
    data.storage().clean();
    assertFilled("t", 0, 10);

    data.pass(Duration.ofMillis(1));
    data.storage().clean();
    assertThat(data.files("t", "")).isEmpty();
    data.kill();
    data.open();
    data.fill("t", 1);
    assertFilled("t", 10, 11);
  }

  @Test
  void retentionBySizeKeepsAtLeastThatMuchAndLessThanASegmentMore() throws IOException {
    data.create("t", "retention.bytes=50000", "segment.bytes=10000");
    data.fill("t", 2000);
    data.storage().clean();
    data.restart();

    assertThat(data.files("t", ".log").stream().mapToLong(file -> file.toFile().length()).sum())
        .isBetween(50_000L, 60_000L)
        .isEqualTo(data.log("t").sizeBytes());
    assertFilled("t", data.log("t").logStartOffset(), 2000);
  }

  @Test
  void deletedRecordsAreHiddenAtOnceAndTheirWholeSegmentsFollow() throws IOException {
    data.create("t", "segment.bytes=10000");
    data.fill("t", 500);
    data.storage().admin().advanceStarts(Map.of(data.log("t"), 250L));
    assertThat(refusal(ErrorCode.OFFSET_OUT_OF_RANGE, () -> data.read("t", 249, 1)).facts())
        .containsEntry("logStartOffset", 250L);

    data.kill();
    data.open();
    data.storage().clean();
    assertFilled("t", 250, 500);
    assertThat(data.log("t").offsetOf(new Place.Time(0))).isEqualTo(250);
    assertThat(data.files("t", ".log")).hasSize(4);
  }

  @Test
  void retentionLeavesATopicThatIsOnlyCompacted() {
    data.create("t", "cleanup.policy=compact", "retention.ms=1", "retention.bytes=1");
    data.fill("t", 10);
    data.pass(Duration.ofDays(30));
    data.storage().clean();

    assertFilled("t", 0, 10);
  }

  @Test
  void deletingATopicLeavesFilesThatAreNotOurs() throws IOException {
    data.create("t");
    data.fill("t", 10);
    data.checkpoint();
    Path notes = Files.writeString(directory.resolve("topics/t-0/notes.txt"), "mine");
    data.storage().admin().delete("t");
    data.storage().clean();

    assertThat(data.files("t", "")).containsExactly(notes);
    assertThat(data.storage().health().ready()).isTrue();
  }
}
