package dev.sluice.embedded.write;

import static java.util.Objects.requireNonNull;

import dev.sluice.embedded.disk.OpenRetries;
import dev.sluice.embedded.log.SegmentPart;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.SluiceException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.commons.io.function.IORunnable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What has gone wrong with the disk. A failed write is final: nothing is written after it. */
public final class DiskFaults {
  private static final Logger LOG = LoggerFactory.getLogger(DiskFaults.class);
  private static final int MAX_DAMAGE_REPORTS = 20;

  private final Set<SegmentPart.DamagedRange> damage = new LinkedHashSet<>();
  private final OpenRetries opens = new OpenRetries();
  private volatile @Nullable String writeFailure;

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

  /** Runs the work, and returns whether it succeeded. Any failure is final, but that of an open. */
  public boolean attempt(IORunnable write) {
    try {
      opens.retrying(write);
      return true;
    } catch (IOException | RuntimeException | Error e) { // Whatever it was, the files are in doubt.
      writeFailed(e);
      return false;
    }
  }

  synchronized void reportDamage(SegmentPart.DamagedRange damaged) {
    if (damage.size() < MAX_DAMAGE_REPORTS && damage.add(damaged)) {
      LOG.error(damaged.describe());
    }
  }

  /** Forgets the damage in a file or directory that has been deleted. */
  public synchronized void forgetDamage(Path path) {
    damage.removeIf(damaged -> damaged.file().startsWith(path));
  }

  public OpenRetries opens() {
    return opens;
  }

  public boolean canWrite() {
    return writeFailure == null;
  }

  /** The answer to a write once one has failed. */
  public SluiceException refusal() {
    return ErrorCode.ENGINE_UNAVAILABLE.because(requireNonNull(writeFailure));
  }

  public synchronized Map<String, String> describe() {
    var faults = new TreeMap<String, String>();
    if (writeFailure != null) {
      faults.put("writeFailed", writeFailure);
    }
    String openFailure = opens.failure();
    if (openFailure != null) {
      faults.put("openFailed", openFailure);
    }
    if (!damage.isEmpty()) {
      faults.put(
          "corruptData",
          damage.stream().map(SegmentPart.DamagedRange::describe).collect(Collectors.joining(" ")));
    }
    return faults;
  }
}
