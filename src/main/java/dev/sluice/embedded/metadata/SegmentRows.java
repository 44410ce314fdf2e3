package dev.sluice.embedded.metadata;

import dev.sluice.coordinator.rows.RowEdits;
import dev.sluice.coordinator.rows.RowReader;
import dev.sluice.coordinator.rows.RowWriter;
import dev.sluice.coordinator.rows.Table;
import dev.sluice.embedded.log.LogIdentity;
import dev.sluice.embedded.log.SegmentState;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;

/** The store's rows about segments and log starts. {@link PartitionKey} shows their layout. */
public final class SegmentRows {
  private SegmentRows() {}

  public static PartitionKey keyOf(LogIdentity log) {
    return new PartitionKey(log.topicId(), log.partition().partition());
  }

  /** A topic's segments by partition, both in rising order. */
  public static Map<Integer, List<SegmentState>> ofTopic(MetadataStore store, UUID topicId) {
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

  public static RowEdits put(RowEdits edits, LogIdentity log, SegmentState segment) {
    return edits.put(Table.SEGMENTS, keyOf(log).segment(segment.baseOffset()), segment.encode());
  }

  /** Each partition's log start offset, in key order, but for those that have never moved. */
  public static Map<PartitionKey, Long> logStarts(MetadataStore store) {
    var starts = new LinkedHashMap<PartitionKey, Long>();
    store.forEach(
        Table.LOG_STARTS, (key, value) -> starts.put(PartitionKey.read(key), value.getLong()));
    return starts;
  }

  public static void putLogStart(RowEdits edits, PartitionKey partition, long offset) {
    edits.put(Table.LOG_STARTS, partition.toBytes(), new RowWriter().putLong(offset).toBytes());
  }

  /** Moves a segment's row to those whose files are to be deleted. */
  public static void discard(
      RowEdits edits, TopicRow topic, LogIdentity log, SegmentState segment) {
    byte[] key = keyOf(log).segment(segment.baseOffset());
    edits.delete(Table.SEGMENTS, key);
    edits.put(
        Table.DELETED_SEGMENTS, key, new RowWriter().putString(topic.directoryName()).toBytes());
  }
}
