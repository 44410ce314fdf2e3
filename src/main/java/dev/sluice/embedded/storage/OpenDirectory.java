package dev.sluice.embedded.storage;

import dev.sluice.disk.Disk;
import dev.sluice.journal.JournalFiles;
import dev.sluice.log.LogManager;
import dev.sluice.store.MetadataStore;
import java.io.IOException;

/**
 * The open parts of a data directory.
 *
 * @param checkpointLock the lock that a checkpoint holds while it records segments and releases the
 *     journal, for whoever must not overlap with that
 */
record OpenDirectory(
    Disk disk,
    DataDirectory directory,
    JournalFiles journal,
    MetadataStore store,
    LogManager logs,
    TopicCatalog catalog,
    DiskFaults faults,
    Object checkpointLock) {

  /**
   * Makes the store durable. RocksDB cannot retry the files that it opens for this, so a listing,
   * which takes as many descriptors, first shows that some are free.
   */
  void syncStore() throws IOException {
    disk.list(directory.root());
    store.sync();
  }
}
