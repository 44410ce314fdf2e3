package dev.sluice.embedded.storage;

import dev.sluice.disk.Disk;
import dev.sluice.journal.JournalFiles;
import dev.sluice.log.Logs;
import dev.sluice.store.Store;
import java.io.IOException;

/**
 * The open parts of a data directory.
 *
 * @param segmentRows the lock that a checkpoint holds while it records segments and releases the
 *     journal, for whoever must not overlap with that
 */
record Contents(
    Disk disk,
    DataDirectory directory,
    JournalFiles journal,
    Store store,
    Logs logs,
    Catalog catalog,
    Faults faults,
    Object segmentRows) {

  /**
   * Makes the store durable. RocksDB cannot retry the files that it opens for this, so a listing,
   * which takes as many descriptors, first shows that some are free.
   */
  void syncStore() throws IOException {
    disk.list(directory.root());
    store.sync();
  }
}
