package dev.sluice.embedded.write;

import dev.sluice.coordinator.rows.RowEdits;
import dev.sluice.embedded.log.PartitionLog;
import dev.sluice.embedded.metadata.MetadataStore;
import dev.sluice.embedded.metadata.StoredCounter;
import dev.sluice.embedded.topics.OpenTopic;
import dev.sluice.embedded.topics.TopicCatalog;
import dev.sluice.engine.NewRecords;
import java.io.IOException;
import java.util.List;

/**
 * Applies synced journal entries: the one path for live traffic and for start-up.
 *
 * <p>After a crash the store may be ahead of the checkpoint, never behind it. Replay therefore
 * skips the edits that the store already has, and the records of topics that it already knows are
 * deleted.
 */
final class EntryApplier {
  private final MetadataStore store;
  private final TopicCatalog catalog;
  private final long storedThrough;

  EntryApplier(MetadataStore store, TopicCatalog catalog) {
    this.store = store;
    this.catalog = catalog;
    this.storedThrough = StoredCounter.APPLIED.get(store);
  }

  /** The last entry whose edits the store had at start-up. */
  long storedThrough() {
    return storedThrough;
  }

  void apply(long sequence, JournalEntry entry) throws IOException {
    for (JournalEntry.TopicAppend append : entry.appends()) {
      OpenTopic topic = catalog.find(append.topicId());
      if (topic != null) {
        append(topic.logs(), append);
      }
    }
    if (sequence > storedThrough && !entry.edits().isEmpty()) {
      store.write(StoredCounter.APPLIED.put(new RowEdits().addAll(entry.edits()), sequence));
      catalog.applyEdits(entry.edits());
    }
  }

  private static void append(List<PartitionLog> logs, JournalEntry.TopicAppend append)
      throws IOException {
    NewRecords records = append.records();
    for (int i = 0; i < records.count(); i++) {
      logs.get(records.partition(i))
          .append(records, i, append.written().offset(i), append.arrival());
    }
  }
}
