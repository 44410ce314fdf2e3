package dev.sluice.embedded.storage;

import dev.sluice.disk.Disk;
import dev.sluice.embedded.DataDirectoryException;
import dev.sluice.embedded.EmbeddedOptions;
import dev.sluice.journal.Journal;
import dev.sluice.journal.JournalFiles;
import dev.sluice.journal.Replay;
import dev.sluice.log.Logs;
import dev.sluice.memory.FileLimit;
import dev.sluice.store.Counter;
import dev.sluice.store.Store;
import java.io.Closeable;
import java.io.IOException;
import java.util.Deque;

/**
 * Start-up: checks the store and the journal, and only then cuts the logs back to the checkpoint
 * and replays. It writes nothing that replay could not write again, so it survives its own crash.
 */
record Recovery(Contents contents, Journal journal, Applier applier) {

  private static final long MAX_TAIL_BYTES = 64 << 20;

  /** Adds whatever it opens to {@code opened}, for the caller to close. */
  static Recovery run(Platform platform, EmbeddedOptions options, Deque<Closeable> opened)
      throws IOException {
    var faults = new Faults();
    Disk disk = new RetryingDisk(platform.disk(), faults.opens());
    DataDirectory directory = DataDirectory.openOrCreate(platform, disk, options.dataDir());
    opened.push(directory);
    Store store = openStore(platform, directory);
    opened.push(store);

    long tailBytes = Math.min(MAX_TAIL_BYTES, Runtime.getRuntime().maxMemory() / 8);
    var logs =
        new Logs(disk, options.memory(), FileLimit.ofProcess().forLogs(), tailBytes, faults::found);
    var catalog = new Catalog(directory, store, logs, options.limits(), options.memory());
    opened.push(catalog::close);
    var applier = new Applier(store, catalog);

    JournalFiles files = directory.journal();
    Replay replay = Replay.find(files, Counter.CHECKPOINT.get(store), applier.storedThrough());
    replay.forEach(new DryRun(store, options.limits().partitions()));
    directory.upgradeFormat();
    Journal journal = replay.resume();
    opened.push(journal);
    catalog.load();
    replay.forEach(
        (sequence, payload) -> {
          applier.apply(sequence, Change.decode(payload));
          logs.publish();
        });
    return new Recovery(
        new Contents(disk, directory, files, store, logs, catalog, faults, new Object()),
        journal,
        applier);
  }

  private static Store openStore(Platform platform, DataDirectory directory) {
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
