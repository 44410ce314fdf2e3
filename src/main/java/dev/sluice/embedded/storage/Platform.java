package dev.sluice.embedded.storage;

import dev.sluice.disk.Disk;
import dev.sluice.store.Store;
import java.time.InstantSource;
import java.util.concurrent.Executor;

/**
 * What storage runs on. A simulation supplies its own of each.
 *
 * @param writer runs the journal's rounds, one task at a time
 * @param checkpointer finishes checkpoints, one task at a time
 * @param syncers run a checkpoint's syncs side by side, which lets the file system share their cost
 * @param compactionKeys the keys that a pass of compaction holds in memory, at 32 bytes each
 */
public record Platform(
    Disk disk,
    Store.Opener stores,
    InstantSource clock,
    Executor writer,
    Executor checkpointer,
    Executor syncers,
    int compactionKeys) {}
