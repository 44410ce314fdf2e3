package dev.sluice.kafka.producers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.ProducerSequence;
import dev.sluice.engine.Producers.WriteReceipt;
import dev.sluice.engine.RequestFingerprint;
import dev.sluice.engine.TopicPartition;
import dev.sluice.engine.WrittenOffsets;
import dev.sluice.kafka.producers.ProducerStateReader.ProducerStateTable;
import dev.sluice.memory.MemoryPool;
import dev.sluice.memory.StateMemory;
import java.util.HexFormat;
import java.util.List;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

/** What is stored must be read the same way for ever. */
class ProducerTopicLayoutTest {
  private final ProducerTopicLayout rows = new ProducerTopicLayout("producers");
  private final StoredProducer state =
      new StoredProducer(
          "p", new ProducerSequence(2, 1, List.of(new RequestFingerprint(4, 5))), 3, "u");

  @Test
  void aStateKeepsItsBytes() {
    assertThat(hex(rows.state(state)))
        .isEqualTo(
            "050000000170 01"
                + "000000000000000200000000000000010000000000000003"
                + "0000000175"
                + "0100000000000000040000000000000005");
  }

  @Test
  void aReceiptKeepsItsBytes() {
    var written = new WrittenOffsets(2, index -> index, new long[] {7, 9});
    var committed = new PartitionOffset(new TopicPartition("t", 1), 8, null);

    assertThat(
            hex(
                rows.receipt(
                    "p", 6, new WriteReceipt(List.of(written), List.of(committed), false))))
        .isEqualTo("010000000170 010000000000000006" + "0000000d" + "020404000e0212020202740210");
  }

  @Test
  void aRemovalKeepsItsBytes() {
    assertThat(rows.removal(state))
        .map(ProducerTopicLayoutTest::hex)
        .containsExactly("000000000170 null", "050000000170 null", "0600000000 01");
  }

  @Test
  void aLaterFormatOrPlaceIsRefused() {
    for (int place = 0; place <= ProducerTopicLayout.DELETION; place++) {
      var key = new ProducerTopicLayout.ProducerRowKey(place, "p");
      assertThatThrownBy(
              () ->
                  new ProducerStateTable(new StateMemory(new MemoryPool()))
                      .apply(key, new byte[] {2}, 0))
          .hasMessageContainingAll("format 2", "Upgrade");
    }
    assertThatThrownBy(() -> ProducerTopicLayout.readKey(new byte[] {7, 0, 0, 0, 0}))
        .hasMessageContainingAll("does not know", "Upgrade");
  }

  private static String hex(ProducerRecord<byte[], byte[]> row) {
    HexFormat hex = HexFormat.of();
    return hex.formatHex(row.key())
        + " "
        + (row.value() == null ? null : hex.formatHex(row.value()));
  }
}
