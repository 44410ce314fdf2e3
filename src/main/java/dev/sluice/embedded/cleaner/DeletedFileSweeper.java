package dev.sluice.embedded.cleaner;

import dev.sluice.coordinator.rows.RowEdits;
import dev.sluice.coordinator.rows.RowReader;
import dev.sluice.coordinator.rows.Table;
import dev.sluice.embedded.disk.Disk;
import dev.sluice.embedded.log.SegmentFileName;
import dev.sluice.embedded.metadata.MetadataStore;
import dev.sluice.embedded.metadata.PartitionKey;
import dev.sluice.embedded.metadata.TopicRow;
import dev.sluice.embedded.write.OpenDirectory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Deletes the files of topics and segments whose deletion the store records. The record is made
 * durable first and dropped last, so a crash neither misses a file that is needed nor leaves one
 * that is not.
 */
final class DeletedFileSweeper {
  private final Disk disk;
  private final OpenDirectory contents;

  DeletedFileSweeper(OpenDirectory contents) {
    this.disk = contents.disk();
    this.contents = contents;
  }

  void sweep() throws IOException {
    MetadataStore store = contents.store();
    var forget = new RowEdits();
    var segments = new TreeMap<Path, List<Long>>();
    store.scan(
        Table.DELETED_SEGMENTS,
        new byte[0],
        (key, stem) -> {
          var fields = new RowReader(key);
          int partition = PartitionKey.read(fields).partition();
          Path directory =
              contents.directory().partition(new RowReader(stem).getString(), partition);
          segments.computeIfAbsent(directory, d -> new ArrayList<>()).add(fields.getLong());
          forget.delete(Table.DELETED_SEGMENTS, key);
        });
    List<TopicRow> topics =
        TopicRow.readAll(store, Table.DELETED_TOPICS).stream()
            .filter(row -> contents.catalog().isDeleted(row.id()))
            .toList();
    if (segments.isEmpty() && topics.isEmpty()) {
      return;
    }
    contents.syncStore();
    for (Map.Entry<Path, List<Long>> entry : segments.entrySet()) {
      deleteSegments(entry.getKey(), entry.getValue());
    }
    store.write(forget);
    if (!topics.isEmpty()) {
      deleteTopics(topics);
    }
  }

  private void deleteSegments(Path directory, List<Long> baseOffsets) throws IOException {
    List<Path> files =
        baseOffsets.stream()
            .flatMap(baseOffset -> SegmentFileName.of(baseOffset).stream())
            .map(name -> name.in(directory))
            .toList();
    if (disk.exists(directory)) {
      for (Path file : files) {
        disk.delete(file);
      }
      disk.syncDirectory(directory);
    }
    files.forEach(contents.faults()::forgetDamage);
  }

  private void deleteTopics(List<TopicRow> topics) throws IOException {
    var forget = new RowEdits();
    var emptied = new ArrayList<TopicRow>();
    for (TopicRow topic : topics) {
      boolean empty = true;
      for (int partition = 0; partition < topic.partitionCount(); partition++) {
        empty &= deletePartition(contents.directory().partition(topic.directoryName(), partition));
      }
      if (empty) {
        emptied.add(topic);
      }
      byte[] key = TopicRow.key(topic.id());
      forget.delete(Table.DELETED_TOPICS, key);
      List.of(Table.SEGMENTS, Table.LOG_STARTS, Table.COMPACTIONS)
          .forEach(table -> forget.deletePrefix(table, key));
    }
    disk.syncDirectory(contents.directory().topics());
    synchronized (contents.checkpointLock()) {
      contents.store().write(forget);
    }
    // Or a crash could bring the record back, aimed at a new topic's files.
    contents.disk().retrying(contents::syncStore);
    emptied.forEach(topic -> contents.directoryNames().release(topic.directoryName()));
  }

  /** Leaves files that are not ours, and their directory. Returns whether there were none. */
  private boolean deletePartition(Path directory) throws IOException {
    boolean empty = true;
    for (String name : disk.list(directory)) {
      if (SegmentFileName.parse(name) == null) {
        empty = false;
      } else {
        disk.delete(directory.resolve(name));
      }
    }
    if (empty) {
      disk.delete(directory);
    }
    contents.faults().forgetDamage(directory);
    return empty;
  }
}
