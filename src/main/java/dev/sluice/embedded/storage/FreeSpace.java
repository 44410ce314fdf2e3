package dev.sluice.embedded.storage;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.SluiceException;
import java.io.IOException;
import java.nio.file.Path;

/**
 * Keeps the disk from filling, since a write that fails is final. Produce stops at the floor, which
 * leaves room for commits, checkpoints and retention. If something else fills the disk further,
 * those pause too. All of them resume once there is room.
 */
final class FreeSpace {
  private static final long FRESH_FOR_MS = 10;
  private static final long MAX_WORKING_ROOM_BYTES = 8 << 20;

  private final Platform platform;
  private final Path directory;
  private final long floorBytes;
  private long measuredAt = Long.MIN_VALUE;
  private long freeBytes;

  FreeSpace(Platform platform, Path directory, long floorBytes) {
    this.platform = platform;
    this.directory = directory;
    this.floorBytes = floorBytes;
  }

  /** Refuses records that would take the disk below the floor. Each byte is written twice. */
  synchronized void claim(long bytes) {
    if (free() - 2 * bytes < floorBytes) {
      throw refusal();
    }
    freeBytes -= 2 * bytes;
  }

  /** Whether housekeeping may write this much. */
  boolean hasRoomFor(long bytes) {
    return free() - bytes >= Math.min(MAX_WORKING_ROOM_BYTES, floorBytes / 2);
  }

  boolean isBelowFloor() {
    return free() < floorBytes;
  }

  SluiceException refusal() {
    return ErrorCode.DISK_FULL.because(
        ("The data directory's disk has %s bytes free, and sluice.storage.min-free-space keeps %s in reserve."
                + " Free some space, delete records or shorten retention; writes then resume.")
            .formatted(free(), floorBytes));
  }

  private synchronized long free() {
    long now = platform.clock().millis();
    if (now < measuredAt || now >= measuredAt + FRESH_FOR_MS) {
      try {
        freeBytes = platform.disk().freeBytes(directory);
      } catch (IOException e) {
        throw ErrorCode.ENGINE_UNAVAILABLE.because(
            "The data directory's free space cannot be read (" + e + "). Check the disk.");
      }
      measuredAt = now;
    }
    return freeBytes;
  }
}
