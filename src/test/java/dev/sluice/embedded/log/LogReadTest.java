package dev.sluice.embedded.log;

import static dev.sluice.testkit.RefusalAssertions.refusal;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.OffsetQuery;
import dev.sluice.record.BatchFormat;
import dev.sluice.testkit.storage.StorageScenario;
import dev.sluice.testkit.storage.TestStorage;
import dev.sluice.testkit.storage.TestStorage.TextRecord;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LogReadTest extends StorageScenario {
  @ParameterizedTest
  @ValueSource(strings = {"producer", "lz4"})
  void everyOffsetAndTimeIsFoundAcrossSegmentsAndTheTail(String codec) {
    var random = new Random(3);
    data.create(
        "t", "segment.bytes=50000", "index.interval.bytes=2000", "compression.type=" + codec);
    var written = new ArrayList<TextRecord>();
    for (int request = 0; request < 80; request++) {
      int from = written.size();
      for (int n = 1 + random.nextInt(60); n > 0; n--) {
        int length = random.nextInt(200) == 0 ? 70_000 : random.nextInt(150);
        written.add(
            new TextRecord(
                written.size(),
                10L * written.size() + random.nextInt(3000),
                null,
                "v".repeat(length)));
      }
      data.append("t", written.subList(from, written.size()));
      if (request % 3 == 0) {
        data.checkpoint();
      }
    }

    for (int i = 0; i < 500; i++) {
      int from = random.nextInt(written.size() + 1);
      int count = 1 + random.nextInt(100);
      assertThat(data.read("t", from, count))
          .isEqualTo(written.subList(from, Math.min(written.size(), from + count)));
      long time = random.nextInt(10 * written.size() + 3000);
      assertThat(data.log("t").offsetOf(new OffsetQuery.AtTime(time)))
          .isEqualTo(
              written.stream()
                  .filter(r -> r.timestamp() >= time)
                  .mapToLong(TextRecord::offset)
                  .findFirst()
                  .orElse(written.size()));
    }
  }

  @Test
  void segmentsRollBySizeAndByAge() throws IOException {
    data.create("big", "segment.bytes=10000");
    data.create("old", "segment.ms=1000");
    data.fill("big", 500);
    data.fill("old", 2);
    data.pass(Duration.ofMillis(999));
    data.fill("old", 1);
    data.pass(Duration.ofMillis(1));
    data.fill("old", 1);
    data.checkpoint();

    assertThat(data.files("big", ".log"))
        .hasSize(6)
        .allMatch(file -> file.toFile().length() <= 10_000);
    assertThat(data.files("old", ".log"))
        .extracting(file -> file.getFileName().toString())
        .containsExactly("00000000000000000000.log", "00000000000000000003.log");
  }

  @Test
  void smallRequestsShareOneBatch() throws IOException {
    data.create("t");
    for (int i = 0; i < 50; i++) {
      data.fill("t", 1);
    }
    data.checkpoint();

    assertThat(
            BatchFormat.recordCount(
                ByteBuffer.wrap(Files.readAllBytes(data.files("t", ".log").get(0)))))
        .isEqualTo(50);
  }

  @ParameterizedTest
  @ValueSource(ints = {7, 8, 10, 11, 16, 18, 26, 60, 61, 500})
  void aDamagedBatchFailsOnlyTheReadsThatNeedIt(int byteInBatch) throws IOException {
    long second = threeBatchesOfTen();
    Path segment = data.files("t", ".log").get(0);
    TestStorage.flipByte(segment, second + byteInBatch);
    data.restart();

    assertFilled("t", 0, 10);
    assertThat(refusal(ErrorCode.CORRUPT_DATA, () -> data.read("t", 15, 1)).detail())
        .contains("Offsets 10 to 19", segment.toString());
    assertThat(data.read("t", 20, 100)).extracting(TextRecord::offset).hasSize(10).startsWith(20L);
    assertThat(data.storage().health().ready()).isTrue();
    assertThat(data.storage().health().faults().get("corruptData")).contains("Offsets 10 to 19");
  }

  @Test
  void anOffsetThatIsWrongButPlausibleIsCaughtThoughTheCrcLeavesItOut() throws IOException {
    long second = threeBatchesOfTen();
    try (var segment = new RandomAccessFile(data.files("t", ".log").get(0).toFile(), "rw")) {
      segment.seek(second);
      segment.writeLong(11);
    }

    assertThat(refusal(ErrorCode.CORRUPT_DATA, () -> data.read("t", 12, 1)).detail())
        .contains("Offsets 10 to 19");
  }

  @Test
  void aSegmentThatLostItsEndIsNotAppendedTo() throws IOException {
    long second = threeBatchesOfTen();
    data.close();
    try (var segment = new RandomAccessFile(data.files("t", ".log").get(0).toFile(), "rw")) {
      segment.setLength(second + 5);
    }
    data.open();
    data.fill("t", 1);
    data.restart();

    assertThat(refusal(ErrorCode.CORRUPT_DATA, () -> data.read("t", 10, 1)).detail())
        .contains("Offsets 10 to 29");
    assertThat(data.read("t", 30, 9))
        .extracting(TextRecord::value)
        .containsExactly(TestStorage.valueOf(30));
    assertThat(data.files("t", ".log")).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource({".index, delete", ".index, flip", ".timeindex, delete", ".timeindex, flip"})
  void anIndexThatIsMissingOrWrongIsRebuiltAsItWas(String extension, String harm)
      throws IOException {
    data.create("t");
    for (int i = 0; i < 10; i++) {
      data.fill("t", 300);
      data.pass(Duration.ofSeconds(1));
    }
    data.close();
    Path index = data.files("t", extension).get(0);
    byte[] original = Files.readAllBytes(index);
    if (harm.equals("delete")) {
      Files.delete(index);
    } else {
      TestStorage.flipByte(index, original.length / 2);
    }
    data.open();

    assertThat(data.log("t").offsetOf(new OffsetQuery.AtTime(TestStorage.START + 6500)))
        .isEqualTo(2100);
    assertFilled("t", 0, 3000);
    assertThat(index).isNotEmptyFile().hasBinaryContent(original);
  }

  /** Returns the second batch's position. */
  private long threeBatchesOfTen() {
    data.create("t");
    data.fill("t", 10);
    data.checkpoint();
    long second = data.log("t").sizeBytes();
    for (int batch = 0; batch < 2; batch++) {
      data.fill("t", 10);
      data.checkpoint();
    }
    return second;
  }
}
