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
 * @param checkpointLock held while a checkpoint records its segments and releases the journal. A
 *     backup and the deletion of a topic's rows take it so as not to overlap with that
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
   * Makes the store durable. If RocksDB cannot open a file for this, the failure is final. So a
   * directory is listed first: that needs as many descriptors, and can be retried.
   */
  public void syncStore() throws IOException {
    disk.list(directory.root());
    store.sync();
  }
}
