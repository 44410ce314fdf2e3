package dev.sluice.embedded.storage;

import dev.sluice.log.LogIdentity;
import dev.sluice.log.SegmentState;
import dev.sluice.store.MetadataStore;
import dev.sluice.store.PartitionKey;
import dev.sluice.store.RowEdits;
import dev.sluice.store.RowReader;
import dev.sluice.store.RowWriter;
import dev.sluice.store.Table;
import dev.sluice.store.TopicRow;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;

/** The store's rows about segments. {@link PartitionKey} shows their layout. */
final class SegmentRows {
  private SegmentRows() {}

  static PartitionKey keyOf(LogIdentity log) {
    return new PartitionKey(log.topicId(), log.partition().partition());
  }

  /** A topic's segments by partition, both in rising order. */
  static Map<Integer, List<SegmentState>> ofTopic(MetadataStore store, UUID topicId) {
    var segments = new TreeMap<Integer, List<SegmentState>>();
    store.scan(
        Table.SEGMENTS,
        TopicRow.key(topicId),
        (key, value) ->
            segments
                .computeIfAbsent(
                    PartitionKey.read(new RowReader(key)).partition(), p -> new ArrayList<>())
                .add(SegmentState.decode(value)));
    return segments;
  }

  static RowEdits put(RowEdits edits, LogIdentity log, SegmentState segment) {
    return edits.put(Table.SEGMENTS, keyOf(log).segment(segment.baseOffset()), segment.encode());
  }

  /** Moves a segment's row to those whose files are to be deleted. */
  static void discard(RowEdits edits, OpenTopic topic, LogIdentity log, SegmentState segment) {
    byte[] key = keyOf(log).segment(segment.baseOffset());
    edits.delete(Table.SEGMENTS, key);
    edits.put(
        Table.DELETED_SEGMENTS,
        key,
        new RowWriter().putString(topic.row().directoryName()).toBytes());
  }
}
