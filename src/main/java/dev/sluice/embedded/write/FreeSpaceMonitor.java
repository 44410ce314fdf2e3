package dev.sluice.embedded.write;

import dev.sluice.embedded.platform.StorageEnvironment;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.SluiceException;
import java.nio.file.Path;
import java.util.concurrent.RejectedExecutionException;

/**
 * Keeps the disk from filling, since a failed write stops the engine until a restart. Produce stops
 * at the floor, {@code sluice.storage.min-free-space}, which leaves room for commits, checkpoints
 * and retention. If something else fills the disk further, those pause too. All of them resume once
 * there is room.
 *
 * <p>Asking a disk for its free space can hang, so callers use the last measurement, and another
 * thread makes the next.
 */
public final class FreeSpaceMonitor {
  private static final long FRESH_FOR_MS = 10;
  private static final long MAX_WORKING_ROOM_BYTES = 8 << 20;

  private final StorageEnvironment platform;
  private final Path directory;
  private final long floorBytes;
  private long measuredAt; // Guarded by this, like those below.
  private boolean measuring;
  private long freeBytes;

  FreeSpaceMonitor(StorageEnvironment platform, Path directory, long floorBytes) {
    this.platform = platform;
    this.directory = directory;
    this.floorBytes = floorBytes;
    measure();
  }

  /** Refuses records that would take the disk below the floor. Each byte is written twice. */
  void claim(long bytes) {
    measureIfDue();
    synchronized (this) {
      if (freeBytes - 2 * bytes >= floorBytes) {
        freeBytes -= 2 * bytes;
        return;
      }
    }
    throw refusal();
  }

  /** Whether a commit, a checkpoint or the cleaner may write this much. */
  public boolean hasRoomFor(long bytes) {
    return free() - bytes >= Math.min(MAX_WORKING_ROOM_BYTES, floorBytes / 2);
  }

  public void requireRoomFor(long bytes) {
    if (!hasRoomFor(bytes)) {
      throw refusal();
    }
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

  /** Starts a measurement unless the last is fresh. It does not block. */
  public void measureIfDue() {
    synchronized (this) {
      long now = platform.clock().millis();
      if (measuring || (now >= measuredAt && now < measuredAt + FRESH_FOR_MS)) {
        return;
      }
      measuring = true;
    }
    try {
      platform.measurer().execute(this::measure);
    } catch (RejectedExecutionException closing) {
      // The last measurement stands.
    }
  }

  private long free() {
    measureIfDue();
    synchronized (this) {
      return freeBytes;
    }
  }

  private void measure() {
    long bytes = platform.disk().freeBytes(directory);
    synchronized (this) {
      freeBytes = bytes;
      measuredAt = platform.clock().millis();
      measuring = false;
    }
  }
}
