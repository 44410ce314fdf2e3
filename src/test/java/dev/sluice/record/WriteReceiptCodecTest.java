package dev.sluice.record;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.Producers.WriteReceipt;
import dev.sluice.engine.TopicPartition;
import dev.sluice.engine.WrittenOffsets;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class WriteReceiptCodecTest {
  @Test
  void anyOffsetsComeBackAsTheyWere() {
    var random = new Random(1);
    for (int round = 0; round < 300; round++) {
      int gapOneIn = 1 + random.nextInt(50);
      WrittenOffsets written =
          dealt(random.nextInt(600), 1 + random.nextInt(1 << (round % 14)), gapOneIn, random);
      var committed = List.of(new PartitionOffset(new TopicPartition("in", round), 1L << 40));

      WriteReceipt decoded =
          WriteReceiptCodec.decode(
              WriteReceiptCodec.encode(
                  new WriteReceipt(List.of(written, written), committed, false)));

      assertThat(entries(decoded.writes().get(1))).isEqualTo(entries(written));
      assertThat(decoded.committed()).isEqualTo(committed);
    }
  }

  @Test
  void aRecordAmongFourPartitionsTakesTwoBits() {
    WrittenOffsets written = dealt(100_000, 4, Integer.MAX_VALUE, new Random(1));

    assertThat(WriteReceiptCodec.encode(new WriteReceipt(List.of(written), List.of(), false)))
        .hasSizeBetween(25_000, 25_050);
  }

  @Test
  void theLayoutIsTheOneOnDisk() {
    var written = new WrittenOffsets(3, i -> i % 2, new long[] {5, 9, 6});
    var committed = List.of(new PartitionOffset(new TopicPartition("t", 1), 2));

    assertThat(
            HexFormat.of()
                .formatHex(
                    WriteReceiptCodec.encode(new WriteReceipt(List.of(written), committed, false))))
        .isEqualTo("02" + "0604" + "000a0212" + "02" + "02" + "02740204");
  }

  private static WrittenOffsets dealt(int count, int partitionCount, int gapOneIn, Random random) {
    int[] partitions = random.ints(count, 0, partitionCount).toArray();
    long[] next = random.longs(partitionCount, 0, 1L << 40).toArray();
    long[] offsets = new long[count];
    for (int i = 0; i < count; i++) {
      next[partitions[i]] += random.nextInt(gapOneIn) == 0 ? 3 : 1;
      offsets[i] = next[partitions[i]];
    }
    return new WrittenOffsets(count, i -> partitions[i], offsets);
  }

  private static List<String> entries(WrittenOffsets written) {
    return IntStream.range(0, written.count())
        .mapToObj(i -> written.partition(i) + "@" + written.offset(i))
        .toList();
  }
}
