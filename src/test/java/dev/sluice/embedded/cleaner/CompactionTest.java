package dev.sluice.embedded.cleaner;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.embedded.log.PartitionLog;
import dev.sluice.testkit.storage.StorageScenario;
import dev.sluice.testkit.storage.TestStorage;
import dev.sluice.testkit.storage.TestStorage.TextRecord;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CompactionTest extends StorageScenario {
  private static final Duration SEGMENT_AGE = Duration.ofSeconds(1);

  @ParameterizedTest
  @ValueSource(ints = {7, 10_000})
  void onlyEachKeysLastRecordRemainsHoweverFewKeysAPassHolds(int keysPerPass) {
    data.limitCompactionKeys(keysPerPass);
    create("segment.bytes=2000");
    var random = new Random(11);
    var last = new HashMap<String, TextRecord>();
    for (int offset = 0; offset < 300; offset++) {
      var record =
          new TextRecord(
              offset, 1000 + random.nextInt(1000), "k" + random.nextInt(20), "v" + offset);
      last.put(record.key(), record);
      data.append("t", List.of(record));
    }

    for (int pass = 0; pass < 300 / keysPerPass + 1; pass++) {
      compact();
    }
    data.restart();

    List<TextRecord> expected =
        last.values().stream().sorted(Comparator.comparing(TextRecord::offset)).toList();
    assertThat(data.readAll("t")).isEqualTo(expected);
    assertThat(data.read("t", 0, 1)).containsExactly(expected.get(0));
    assertThat(data.log("t").highWatermark()).isEqualTo(300);
  }

  @Test
  void aTombstoneStaysForItsRetentionAfterThePassThatHonouredIt() {
    create("delete.retention.ms=60000");
    data.append(
        "t", List.of(TextRecord.of("a", "1"), TextRecord.of("b", "2"), TextRecord.of("a", null)));
    compact();
    data.restart();
    data.pass(Duration.ofSeconds(58));
    compact();
    assertThat(data.readAll("t")).extracting(TextRecord::offset).containsExactly(1L, 2L);

    compact();
    assertThat(data.readAll("t")).extracting(TextRecord::offset).containsExactly(1L);
    assertThat(data.log("t").read(2, 10, 100, true).nextOffset()).isEqualTo(3);
  }

  @Test
  void aSegmentWithNothingLeftIsReadPastAndMergedAway() throws IOException {
    create("segment.bytes=1024");
    data.append("t", Collections.nCopies(100, TextRecord.of("a", "x".repeat(100))));
    compact();
    data.append("t", List.of(TextRecord.of("a", "last")));
    compact();

    assertThat(data.read("t", 0, 5)).extracting(TextRecord::value).containsExactly("last");
    assertThat(data.files("t", ".log")).hasSizeLessThan(3);
  }

  @Test
  void aPassWaitsForTheDirtyRatio() {
    create("min.cleanable.dirty.ratio=0.5");
    data.fill("t", 100);
    compact();
    data.append("t", List.of(TextRecord.of("k0", "new")));
    compact();
    assertThat(data.readAll("t")).hasSize(101);

    data.fill("t", 110);
    compact();
    assertThat(data.readAll("t")).hasSize(210);
  }

  @Test
  void recordsWithoutAKeyFromBeforeTheTopicWasCompactedAreKept() {
    create();
    data.append(
        "t",
        List.of(
            TextRecord.of(null, "1"),
            TextRecord.of(null, null),
            TextRecord.of("", "2"),
            TextRecord.of("", "3")));
    compact();

    assertThat(data.readAll("t")).extracting(TextRecord::value).containsExactly("1", null, "3");
  }

  @Test
  void aDamagedSegmentIsNeverRewritten() throws IOException {
    Path segment = damagedSegment();
    byte[] damaged = Files.readAllBytes(segment);
    compact();

    assertThat(segment).hasBinaryContent(damaged);
    assertThat(data.storage().health().faults()).containsOnlyKeys("corruptData");
  }

  @Test
  void onceADamagedSegmentIsDeletedHealthIsClearAndCompactionGoesOn() throws IOException {
    damagedSegment();
    compact();
    data.append("t", List.of(TextRecord.of("a", "old"), TextRecord.of("a", "new")));

    data.storage().admin().advanceStarts(Map.of(data.log("t"), 10L));
    compact();

    assertThat(data.storage().health().faults()).isEmpty();
    assertThat(data.readAll("t")).extracting(TextRecord::value).containsExactly("new");
  }

  @Test
  void deletingADamagedTopicClearsHealth() throws IOException {
    damagedSegment();
    compact();

    data.storage().admin().delete("t");
    data.clean();

    assertThat(data.storage().health().faults()).isEmpty();
  }

  @Test
  void readersInMidReadAlwaysSeeEveryKeysLastRecord() {
    create("segment.bytes=5000");
    List<TextRecord> everyKey =
        IntStream.range(0, 200).mapToObj(i -> TextRecord.of("k" + i, "x".repeat(50))).toList();
    data.append("t", everyKey);
    PartitionLog log = data.log("t");
    var done = new AtomicBoolean();
    CompletableFuture<Void> reader =
        CompletableFuture.runAsync(
            () -> {
              while (!done.get()) {
                List<TextRecord> seen =
                    TestStorage.decode(log.read(0, Integer.MAX_VALUE, Long.MAX_VALUE, true));
                assertThat(seen.stream().map(TextRecord::key).distinct().count()).isEqualTo(200);
              }
            });

    for (int pass = 0; pass < 15; pass++) {
      data.append("t", everyKey);
      compact();
    }
    done.set(true);
    reader.join();
    assertThat(data.readAll("t")).hasSize(200);
  }

  private void create(String... settings) {
    Stream<String> base =
        Stream.of(
            "cleanup.policy=compact",
            "min.cleanable.dirty.ratio=0",
            "segment.ms=" + SEGMENT_AGE.toMillis());
    data.create("t", Stream.concat(base, Stream.of(settings)).toArray(String[]::new));
  }

  /** Creates the topic with ten records, in a batch that cannot be read. */
  private Path damagedSegment() throws IOException {
    create();
    data.append("t", Collections.nCopies(10, TextRecord.of("a", "x")));
    data.checkpoint();
    Path segment = data.files("t", ".log").get(0);
    TestStorage.flipByte(segment, 80);
    return segment;
  }

  private void compact() {
    data.pass(SEGMENT_AGE);
    data.clean();
  }
}
