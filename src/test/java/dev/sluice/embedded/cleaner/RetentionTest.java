package dev.sluice.embedded.cleaner;

import static dev.sluice.testkit.RefusalAssertions.refusal;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.OffsetQuery;
import dev.sluice.engine.RefusalFacts.ValidOffsets;
import dev.sluice.testkit.storage.StorageScenario;
import dev.sluice.testkit.storage.TestStorage;
import dev.sluice.testkit.storage.TestStorage.TextRecord;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RetentionTest extends StorageScenario {
  private static final long DAY_MS = 86_400_000;

  @Test
  void aQuietTopicExpiresWhollyAndItsOffsetsGoOn() throws IOException {
    data.create("t", "retention.ms=60000");
    data.fill("t", 10);
    data.pass(Duration.ofSeconds(60));
    data.clean();
    assertFilled("t", 0, 10);

    data.pass(Duration.ofMillis(1));
    data.clean();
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
    data.clean();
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
        .isInstanceOfSatisfying(
            ValidOffsets.class, bounds -> assertThat(bounds.logStartOffset()).isEqualTo(250));

    data.kill();
    data.open();
    data.clean();
    assertFilled("t", 250, 500);
    assertThat(data.log("t").offsetOf(new OffsetQuery.AtTime(0))).isEqualTo(250);
    assertThat(data.files("t", ".log")).hasSize(4);
  }

  @Test
  void retentionLeavesATopicThatIsOnlyCompacted() {
    data.create("t", "cleanup.policy=compact", "retention.ms=1", "retention.bytes=1");
    data.fill("t", 10);
    data.pass(Duration.ofDays(30));
    data.clean();

    assertFilled("t", 0, 10);
  }

  @Test
  void deletingATopicLeavesFilesThatAreNotOurs() throws IOException {
    data.create("t");
    data.fill("t", 10);
    data.checkpoint();
    Path notes = Files.writeString(directory.resolve("topics/t-0/notes.txt"), "mine");
    data.storage().admin().delete("t");
    data.clean();

    assertThat(data.files("t", "")).containsExactly(notes);
    assertThat(data.storage().health().ready()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(longs = {TestStorage.START - 30 * DAY_MS, TestStorage.START / 1000})
  void recordsWithOldTimestampsAreKeptFromTheirArrival(long timestamp) {
    data.create("t");
    data.append("t", List.of(new TextRecord(0, timestamp, "k", "first")));
    data.pass(Duration.ofDays(3));
    data.append("t", List.of(new TextRecord(0, timestamp, "k", "second")));
    data.clean();
    assertThat(data.readAll("t")).as("in the tail").hasSize(2);

    data.kill();
    data.pass(Duration.ofDays(7));
    data.open();
    data.clean();
    assertThat(data.readAll("t")).as("replayed").hasSize(2);
    data.restart();
    data.clean();
    assertThat(data.readAll("t")).as("checkpointed").hasSize(2);

    data.pass(Duration.ofMillis(1));
    data.clean();
    assertThat(data.readAll("t")).isEmpty();
  }

  @Test
  void aTimestampLaterThanTheArrivalStillCounts() {
    data.create("t");
    data.append("t", List.of(new TextRecord(0, TestStorage.START + DAY_MS, "k", "v")));
    data.pass(Duration.ofDays(8));
    data.clean();

    assertThat(data.readAll("t")).hasSize(1);
  }

  @Test
  void compactionKeepsTheArrivalOfWhatItMerges() {
    data.create("t", "cleanup.policy=compact,delete", "segment.ms=1000");
    for (String value : Arrays.asList("old", "new", null)) {
      data.append(
          "t",
          List.of(new TextRecord(0, 1, "k", value), new TextRecord(0, 1, "key of " + value, "v")));
      data.pass(Duration.ofDays(1));
    }
    data.clean();
    assertThat(data.readAll("t")).extracting(TextRecord::offset).containsExactly(1L, 3L, 4L, 5L);

    data.pass(Duration.ofDays(6));
    data.clean();
    data.restart();
    data.clean();
    assertThat(data.readAll("t")).extracting(TextRecord::offset).containsExactly(1L, 3L, 5L);

    data.pass(Duration.ofMillis(1));
    data.clean();
    assertThat(data.readAll("t")).isEmpty();
  }
}
