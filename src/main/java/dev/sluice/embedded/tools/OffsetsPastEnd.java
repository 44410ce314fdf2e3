package dev.sluice.embedded.tools;

import dev.sluice.coordinator.rows.ConsumerRow;
import dev.sluice.coordinator.rows.OffsetRow;
import dev.sluice.coordinator.rows.RowEdits;
import dev.sluice.embedded.metadata.MetadataStore;
import dev.sluice.embedded.metadata.PartitionKey;
import dev.sluice.embedded.metadata.SegmentRows;
import dev.sluice.embedded.write.ReplayValidator;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;

/** The stored offsets that are past the end of their log, and the edits that bring them back. */
final class OffsetsPastEnd {
  private final ReplayValidator replayed;
  private final List<String> findings = new ArrayList<>();
  private final RowEdits edits = new RowEdits();

  OffsetsPastEnd(MetadataStore store, ReplayValidator replayed) {
    this.replayed = replayed;
    SegmentRows.logStarts(store)
        .forEach(
            (partition, start) ->
                check(
                    "The log start",
                    partition,
                    start,
                    end -> SegmentRows.putLogStart(edits, partition, end)));
    OffsetRow.forEach(
        store,
        row ->
            check(
                "The commit of group '" + row.group() + "'",
                new PartitionKey(row.topicId(), row.partition()),
                row.offset(),
                end ->
                    new OffsetRow(row.group(), row.topicId(), row.partition(), end, row.metadata())
                        .put(edits)));
    ConsumerRow.forEach(
        store,
        row -> {
          if (row instanceof ConsumerRow.SeekRow seek) {
            check(
                "The seek of consumer " + seek.id(),
                new PartitionKey(seek.topicId(), seek.partition()),
                seek.offset(),
                end ->
                    new ConsumerRow.SeekRow(seek.id(), seek.topicId(), seek.partition(), end)
                        .put(edits));
          }
        });
  }

  /** One sentence for each offset, with no full stop. */
  List<String> findings() {
    return findings;
  }

  RowEdits edits() {
    return edits;
  }

  private void check(String what, PartitionKey partition, long offset, LongConsumer moveTo) {
    String name = replayed.nameOf(partition);
    long end = replayed.endOf(partition);
    if (name != null && offset > end) {
      findings.add("%s in %s is %s, past the log's end at %s".formatted(what, name, offset, end));
      moveTo.accept(end);
    }
  }
}
