package dev.sluice.embedded.tools;

import dev.sluice.coordinator.rows.Table;
import dev.sluice.embedded.directory.DataDirectory;
import dev.sluice.embedded.log.LogIdentity;
import dev.sluice.embedded.log.SegmentFileName;
import dev.sluice.embedded.log.SegmentState;
import dev.sluice.embedded.metadata.MetadataStore;
import dev.sluice.embedded.metadata.SegmentRows;
import dev.sluice.embedded.metadata.TopicRow;
import dev.sluice.engine.TopicPartition;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** A log as the last checkpoint recorded it. The last of its segments is the active one. */
record StoredLog(LogIdentity identity, List<SegmentState> segments) {
  /** Every log that has a segment, by the name of its topic. */
  static List<StoredLog> readAll(DataDirectory directory, MetadataStore store) {
    var logs = new ArrayList<StoredLog>();
    List<TopicRow> topics = TopicRow.readAll(store, Table.TOPICS);
    for (TopicRow topic : topics.stream().sorted(Comparator.comparing(TopicRow::name)).toList()) {
      SegmentRows.ofTopic(store, topic.id())
          .forEach(
              (partition, segments) ->
                  logs.add(
                      new StoredLog(
                          new LogIdentity(
                              topic.id(),
                              new TopicPartition(topic.name(), partition),
                              directory.partition(topic.directoryName(), partition)),
                          segments)));
    }
    return logs;
  }

  SegmentState last() {
    return segments.get(segments.size() - 1);
  }

  Path fileOf(SegmentState segment) {
    return SegmentFileName.logFile(identity.directory(), segment.baseOffset());
  }

  long sizeBytes() {
    return segments.stream().mapToLong(SegmentState::size).sum();
  }
}
