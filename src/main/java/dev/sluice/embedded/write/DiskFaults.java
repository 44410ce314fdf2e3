package dev.sluice.embedded.write;

import static java.util.Objects.requireNonNull;

import dev.sluice.embedded.disk.OpenRetryingDisk;
import dev.sluice.embedded.log.ScannedSegmentRange.DamagedRange;
import dev.sluice.engine.Engine;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.SluiceException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.commons.io.function.IORunnable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tracks what is wrong with the disk: a failed write, a sync that hangs, and damaged batches. After
 * a failed write nothing more is written until a restart.
 */
public final class DiskFaults {
  private static final Logger LOG = LoggerFactory.getLogger(DiskFaults.class);
  private static final int MAX_DAMAGE_REPORTS = 20;
  private static final Duration STALLED_AFTER = Duration.ofSeconds(30);

  private final Set<DamagedRange> damage = new LinkedHashSet<>();
  private final OpenRetryingDisk disk;
  private final InstantSource clock;
  private volatile @Nullable String writeFailure;
  private volatile @Nullable Instant syncingSince;
  private volatile Consumer<Duration> syncListener = took -> {};

  DiskFaults(OpenRetryingDisk disk, InstantSource clock) {
    this.disk = disk;
    this.clock = clock;
  }

  /**
   * Takes the writer out of service. After a failed sync nobody knows what the disk holds, and a
   * second one may falsely succeed; only recovery from the journal can tell.
   */
  private synchronized void writeFailed(Throwable cause) {
    if (writeFailure == null) {
      writeFailure =
          "A write to the data directory failed (%s), so nothing more is written. Check the disk and its free space, then restart Sluice."
              .formatted(
                  cause instanceof IOException && cause.getMessage() != null
                      ? cause.getMessage()
                      : cause);
      LOG.error(writeFailure, cause);
    }
  }

  /**
   * Runs the work, and returns whether it succeeded. A failure to open a file is retried; any other
   * stops all writing.
   */
  public boolean attempt(IORunnable write) {
    try {
      disk.retrying(write);
      return true;
    } catch (IOException | RuntimeException | Error e) { // Whatever it was, the files are in doubt.
      writeFailed(e);
      return false;
    }
  }

  /**
   * Runs a sync of the journal, on the writer's thread. A disk that hangs reports no error, so only
   * its time can tell.
   */
  void timeSync(IORunnable sync) throws IOException {
    Instant start = clock.instant();
    syncingSince = start;
    try {
      sync.run();
    } finally {
      syncingSince = null;
    }
    syncListener.accept(Duration.between(start, clock.instant()));
  }

  void onSync(Consumer<Duration> listener) {
    syncListener = listener;
  }

  synchronized void reportDamage(DamagedRange damaged) {
    if (damage.size() < MAX_DAMAGE_REPORTS && damage.add(damaged)) {
      LOG.error(damaged.describe());
    }
  }

  /** Forgets the damage in a file or directory that has been deleted. */
  public synchronized void forgetDamage(Path path) {
    damage.removeIf(damaged -> damaged.file().startsWith(path));
  }

  public boolean canWrite() {
    return writeFailure == null;
  }

  public void requireWritable() {
    if (!canWrite()) {
      throw refusal();
    }
  }

  /** The error for every write after one has failed. */
  SluiceException refusal() {
    return ErrorCode.ENGINE_UNAVAILABLE.because(requireNonNull(writeFailure));
  }

  /** The engine's health, given the faults that others have found and that leave it ready. */
  synchronized Engine.Health health(Map<String, String> otherFaults) {
    var faults = new TreeMap<>(otherFaults);
    Instant since = syncingSince;
    boolean stalled = since != null && clock.instant().isAfter(since.plus(STALLED_AFTER));
    if (stalled) {
      faults.put(
          "writeStalled",
          "A sync of the journal has not returned for %s s, and all writes wait for it. Check the disk."
              .formatted(STALLED_AFTER.toSeconds()));
    }
    if (writeFailure != null) {
      faults.put("writeFailed", writeFailure);
    }
    String openFailure = disk.failure();
    if (openFailure != null) {
      faults.put("openFailed", openFailure);
    }
    if (!damage.isEmpty()) {
      faults.put(
          "corruptData",
          damage.stream().map(DamagedRange::describe).collect(Collectors.joining(" ")));
    }
    return new Engine.Health(canWrite() && !stalled && openFailure == null, faults);
  }
}
