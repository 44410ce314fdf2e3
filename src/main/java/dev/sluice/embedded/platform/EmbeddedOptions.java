package dev.sluice.embedded.platform;

import dev.sluice.engine.Limits;
import dev.sluice.memory.StateMemory;
import java.nio.file.Path;
import java.time.Duration;

/**
 * The embedded engine's settings.
 *
 * @param maxBlock how long a produce waits for room in the write buffer
 * @param bufferBytes the records that may wait for the journal
 * @param minFreeBytes produce is refused while the disk has less than this free
 * @param checkpointBytes a checkpoint starts once the journal has grown by this much
 * @param checkpointInterval and at the latest this long after a write
 * @param cleanupInterval the time between runs of retention and compaction
 * @param memory what all stored state is charged to
 */
public record EmbeddedOptions(
    Path dataDir,
    Limits limits,
    Duration maxBlock,
    long bufferBytes,
    long minFreeBytes,
    long checkpointBytes,
    Duration checkpointInterval,
    Duration cleanupInterval,
    StateMemory memory) {
  public EmbeddedOptions {
    dataDir = dataDir.toAbsolutePath().normalize();
  }
}
