package dev.sluice.embedded.write;

import dev.sluice.embedded.directory.DataDirectory;
import dev.sluice.embedded.directory.DataDirectoryException;
import dev.sluice.embedded.disk.RetryingDisk;
import dev.sluice.embedded.journal.DamagedJournalException;
import dev.sluice.embedded.journal.Journal;
import dev.sluice.embedded.journal.JournalFiles;
import dev.sluice.embedded.journal.JournalReplay;
import dev.sluice.embedded.log.LogManager;
import dev.sluice.embedded.metadata.MetadataStore;
import dev.sluice.embedded.metadata.StoredCounter;
import dev.sluice.embedded.platform.EmbeddedOptions;
import dev.sluice.embedded.platform.StoragePlatform;
import dev.sluice.embedded.topics.TopicCatalog;
import dev.sluice.embedded.topics.TopicDirectoryNames;
import dev.sluice.memory.FileDescriptorLimits;
import dev.sluice.memory.HeapPlan;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Path;
import java.util.Deque;

/**
 * Start-up: checks the store and the journal, and only then cuts the logs back to the checkpoint
 * and replays. Every step can be repeated, so a crash during recovery does no harm.
 */
record StartupRecovery(OpenDirectory data, Journal journal, EntryApplier applier) {

  /** Adds whatever it opens to {@code opened}, for the caller to close. */
  static StartupRecovery run(
      StoragePlatform platform, EmbeddedOptions options, Deque<Closeable> opened)
      throws IOException {
    var disk = new RetryingDisk(platform.disk());
    var faults = new DiskFaults(disk, platform.clock());
    DataDirectory directory = DataDirectory.openOrCreate(platform, disk, options.dataDir());
    opened.push(directory);
    MetadataStore store = openStore(platform, directory);
    opened.push(store);

    long tailBytes = HeapPlan.ofProcess().logTailBytes();
    var logs =
        new LogManager(
            disk,
            options.memory(),
            FileDescriptorLimits.ofProcess().forLogs(),
            tailBytes,
            faults::reportDamage);
    var catalog = new TopicCatalog(directory, store, logs, options.limits(), options.memory());
    opened.push(catalog::close);
    var applier = new EntryApplier(store, catalog);

    JournalFiles files = directory.journal();
    JournalReplay replay =
        JournalReplay.find(files, StoredCounter.CHECKPOINT.get(store), applier.storedThrough());
    replay.forEach(new ReplayValidator(store, options.limits().partitions()));
    directory.upgradeFormat();
    Journal journal = replay.resume();
    opened.push(journal);
    catalog.load();
    replay.forEach(
        (sequence, payload) -> {
          applier.apply(sequence, JournalEntry.decode(payload));
          logs.publish();
        });
    var names = new TopicDirectoryNames(disk, directory, store);
    var space = new FreeSpaceMonitor(platform, options.dataDir(), options.minFreeBytes());
    return new StartupRecovery(
        new OpenDirectory(
            disk, directory, files, store, logs, catalog, names, faults, space, new Object()),
        journal,
        applier);
  }

  /** Turns a failure of start-up into a message that tells the operator what to do. */
  static RuntimeException explain(Path directory, Exception cause) {
    if (cause instanceof DamagedJournalException) {
      return new DataDirectoryException(
          "The journal is damaged: %s. No log was touched. Restore the data directory from a backup, or run the repair command to see what can be kept."
              .formatted(cause.getMessage()),
          cause);
    }
    if (cause instanceof RuntimeException unexpected) {
      return unexpected;
    }
    String reason =
        cause instanceof AccessDeniedException
            ? "no permission for " + cause.getMessage()
            : cause instanceof FileAlreadyExistsException
                ? cause.getMessage() + " is not a directory"
                : cause.getMessage();
    return new DataDirectoryException(
        "The data directory %s cannot be used (%s). Set sluice.data-dir to a directory that this user can write to."
            .formatted(directory, reason),
        cause);
  }

  private static MetadataStore openStore(StoragePlatform platform, DataDirectory directory) {
    try {
      return directory.openStore(platform, false);
    } catch (IOException e) {
      throw new DataDirectoryException(
          "The store in %s cannot be opened (%s). No log was touched. If it is damaged, restore the data directory from a backup."
              .formatted(directory.store(), e.getMessage()),
          e);
    }
  }
}
