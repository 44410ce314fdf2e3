package dev.sluice.embedded.write;

import dev.sluice.embedded.directory.DataDirectory;
import dev.sluice.embedded.disk.RetryingDisk;
import dev.sluice.embedded.journal.JournalFiles;
import dev.sluice.embedded.log.LogManager;
import dev.sluice.embedded.metadata.MetadataStore;
import dev.sluice.embedded.topics.TopicCatalog;
import dev.sluice.embedded.topics.TopicDirectoryNames;
import java.io.IOException;

/**
 * The open parts of a data directory.
 *
 * @param checkpointLock the lock that a checkpoint holds while it records segments and releases the
 *     journal, for whoever must not overlap with that
 */
public record OpenDirectory(
    RetryingDisk disk,
    DataDirectory directory,
    JournalFiles journal,
    MetadataStore store,
    LogManager logs,
    TopicCatalog catalog,
    TopicDirectoryNames directoryNames,
    DiskFaults faults,
    FreeSpaceMonitor space,
    Object checkpointLock) {

  /**
   * Makes the store durable. RocksDB cannot retry the files that it opens for this, so a listing,
   * which takes as many descriptors, first shows that some are free.
   */
  public void syncStore() throws IOException {
    disk.list(directory.root());
    store.sync();
  }
}
