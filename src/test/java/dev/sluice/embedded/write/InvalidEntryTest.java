package dev.sluice.embedded.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.sluice.coordinator.rows.MetadataTableId;
import dev.sluice.coordinator.rows.RowEdits;
import dev.sluice.coordinator.rows.RowWriter;
import dev.sluice.embedded.directory.DataDirectory;
import dev.sluice.embedded.directory.DataDirectoryException;
import dev.sluice.embedded.disk.LocalDisk;
import dev.sluice.embedded.journal.Journal;
import dev.sluice.embedded.journal.JournalReplayReader;
import dev.sluice.embedded.log.ArrivalTimestamp;
import dev.sluice.embedded.metadata.PartitionRowKey;
import dev.sluice.embedded.metadata.TopicRow;
import dev.sluice.engine.NewRecords;
import dev.sluice.engine.WrittenOffsets;
import dev.sluice.testkit.storage.OfflineToolScenario;
import dev.sluice.testkit.storage.TestStorage;
import dev.sluice.testkit.storage.TestStorage.TextRecord;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Journal entries that match their checksums and still cannot be applied. */
class InvalidEntryTest extends OfflineToolScenario {
  private static final UUID OTHER = new UUID(0, 1);

  static Stream<Arguments> entries() {
    NewRecords one = TestStorage.encode(0, List.of(TextRecord.of("k", "v")));
    var badBody =
        new NewRecords(1, new int[1], new long[1], new int[] {1}, new byte[] {100}, false, 0);
    return Stream.of(
        entry("a number does not end", id -> List.of(ByteBuffer.wrap(new byte[] {-1}))),
        entry(
            "rows breaks its format",
            id -> List.of(ByteBuffer.wrap(new byte[] {0, 0, 0, 0, 1, 9}))),
        entry("does not continue", id -> append(id, one, 7)),
        entry(
            "does not exist",
            id -> append(id, TestStorage.encode(5, List.of(TextRecord.of("k", "v"))), 0)),
        entry("does not exist", id -> append(OTHER, one, 0)),
        entry("a length is larger", id -> append(id, badBody, 3)),
        entry("illegal name", id -> topic("u", "../../u", 1)),
        entry("clashes", id -> topic("u", "t", 1)),
        entry("loses partitions", id -> topic("u", "u", -1)),
        entry(
            "past the log's end",
            id ->
                edit(
                    MetadataTableId.LOG_STARTS,
                    new PartitionRowKey(id, 0).toBytes(),
                    new RowWriter().putLong(4).toBytes())),
        entry(
            "never carries",
            id ->
                edit(
                    MetadataTableId.SEGMENTS, new PartitionRowKey(id, 0).segment(0), new byte[1])));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("entries")
  void oneStopsStartUpByNameAndCanBeCut(String fault, Function<UUID, List<ByteBuffer>> payload)
      throws IOException {
    endJournalWith(payload);

    assertThatThrownBy(data::open)
        .isInstanceOf(DataDirectoryException.class)
        .hasMessageContainingAll("journal is damaged: entry 3", fault);
    assertThat(verify(false)).contains(fault);
    repair(true, true);
    data.open();
    assertFilled("t", 0, 3);
  }

  @Test
  void aCountOfPartitionsIsCheckedBeforeAnyIsOpened() throws IOException {
    endJournalWith(id -> topic("u", "u", Integer.MAX_VALUE));

    assertThatThrownBy(data::open)
        .isInstanceOf(DataDirectoryException.class)
        .hasMessageContainingAll("Entry 3", "sluice.limits.partitions");
  }

  private void endJournalWith(Function<UUID, List<ByteBuffer>> payload) throws IOException {
    data.create("t");
    data.fill("t", 3);
    UUID id = data.log("t").identity().topicId();
    data.kill();
    try (DataDirectory opened = DataDirectory.openExisting(new LocalDisk(), directory);
        Journal journal = JournalReplayReader.find(opened.journal(), 0, 0).resume()) {
      journal.append(payload.apply(id));
      journal.flush();
      journal.sync();
    }
  }

  private static Arguments entry(String fault, Function<UUID, List<ByteBuffer>> payload) {
    return arguments(fault, payload);
  }

  private static List<ByteBuffer> append(UUID id, NewRecords records, long offset) {
    var written = new WrittenOffsets(1, records::partition, new long[] {offset});
    return new JournalEntry(
            List.of(
                new JournalEntry.TopicAppend(id, new ArrivalTimestamp(0, false), records, written)),
            new RowEdits())
        .encode();
  }

  private static List<ByteBuffer> topic(String name, String stem, int partitions) {
    var row =
        new TopicRow(OTHER, name, stem, List.of(new TopicRow.Growth(partitions, 2)), Map.of());
    return new JournalEntry(List.of(), row.put(new RowEdits(), MetadataTableId.TOPICS)).encode();
  }

  private static List<ByteBuffer> edit(MetadataTableId table, byte[] key, byte[] value) {
    return new JournalEntry(List.of(), new RowEdits().put(table, key, value)).encode();
  }
}
