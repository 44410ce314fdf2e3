package dev.sluice.embedded.storage;

import dev.sluice.journal.JournalFiles;
import dev.sluice.log.Logs;
import dev.sluice.store.Store;

/**
 * The open parts of a data directory.
 *
 * @param segmentRows the lock that a checkpoint holds while it records segments and releases the
 *     journal, for whoever must not overlap with that
 */
record Contents(
    DataDirectory directory,
    JournalFiles journal,
    Store store,
    Logs logs,
    Catalog catalog,
    Faults faults,
    Object segmentRows) {}
