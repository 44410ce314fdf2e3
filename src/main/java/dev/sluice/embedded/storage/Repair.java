package dev.sluice.embedded.storage;

import dev.sluice.disk.Disk;
import dev.sluice.engine.TopicPartition;
import dev.sluice.journal.Replay;
import dev.sluice.log.LogIdentity;
import dev.sluice.log.LogRepair;
import dev.sluice.log.Piece;
import dev.sluice.store.Counter;
import dev.sluice.store.Edits;
import dev.sluice.store.RocksStore;
import dev.sluice.store.Store;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;

/**
 * Makes a damaged data directory usable again, without what is damaged. Whatever it takes out is
 * first copied to {@code damaged/} and synced. After a crash it can be run again.
 */
public final class Repair {
  private final Disk disk;
  private final DataDirectory directory;
  private final Report report;
  private final SetAside aside;

  private Repair(Disk disk, DataDirectory directory, Report report) {
    this.disk = disk;
    this.directory = directory;
    this.report = report;
    this.aside = new SetAside(directory, Instant.now());
  }

  /**
   * Returns whether the directory is now sound. If not, nothing was changed.
   *
   * @param mayCutJournal whether the operator agrees to give up a damaged journal's later entries
   * @throws DataDirectoryException if it is in use, or no data directory that this release knows
   */
  public static boolean run(Disk disk, Path root, boolean mayCutJournal, Report report)
      throws IOException {
    try (DataDirectory directory = DataDirectory.openExisting(disk, root)) {
      return new Repair(disk, directory, report).run(mayCutJournal);
    }
  }

  private boolean run(boolean mayCutJournal) throws IOException {
    Verification found = Verification.of(directory, report);
    if (found.isSound()) {
      report.say("Nothing was changed.");
      return true;
    }
    if (found.isBeyondRepair()) {
      report.say(
          "Nothing was changed, because the repair command cannot mend this. Restore a backup.");
      return false;
    }
    if (found.isJournalDamaged() && !mayCutJournal) {
      try (Store store = RocksStore.openReadOnly(directory.store())) {
        new JournalCut(directory, store).describe(report);
      }
      report.say(
          "Nothing was changed. Restore a backup, or agree to that loss with --cut-journal.");
      return false;
    }
    directory.upgradeFormat();
    try (Store store = RocksStore.open(directory.store(), false)) {
      if (found.isJournalDamaged()) {
        cutJournal(store);
      } else {
        moveBackOvershoots(store);
      }
      mendSegments(store, found.damagedSegments());
    }
    report.say("The data directory is repaired, and Sluice can be started.");
    return true;
  }

  private void cutJournal(Store store) throws IOException {
    var cut = new JournalCut(directory, store);
    cut.describe(report);
    cut.setAside(directory, aside);
    cut.apply(disk);
    report.say(
        "The journal is cut. Its old files, and the logs' bytes past the last checkpoint, are in %s."
            .formatted(aside.folder()));
  }

  private void moveBackOvershoots(Store store) throws IOException {
    var logs = new DryRun(store, Integer.MAX_VALUE);
    Replay.find(directory.journal(), Counter.CHECKPOINT.get(store), Counter.APPLIED.get(store))
        .forEach(logs);
    var overshoots = new Overshoots(store, logs);
    store.write(overshoots.edits());
    store.sync();
    overshoots.sentences().forEach(sentence -> report.say(sentence + ", and moves back to there."));
  }

  private void mendSegments(Store store, List<Verification.DamagedSegment> damaged)
      throws IOException {
    var lines = new ArrayList<String>();
    for (Verification.DamagedSegment found : damaged) {
      for (Piece.Damaged damage : found.damage()) {
        lines.add(setAside(found, damage));
      }
    }
    aside.sync();
    DataDirectory.createDirectories(disk, directory.topics());
    var repairs = new HashMap<LogIdentity, LogRepair>();
    for (Verification.DamagedSegment found : damaged) {
      LogIdentity log = found.log().identity();
      LogRepair repair = repairs.get(log);
      if (repair == null) { // Only once, as the first rewrite leaves the log's old states behind.
        repair = LogRepair.begin(disk, log.directory(), found.log().segments());
        repairs.put(log, repair);
      }
      repair.rewrite(
          found.segment(),
          found.damage(),
          rewritten -> {
            store.write(SegmentRows.put(new Edits(), log, rewritten));
            store.sync();
          });
    }
    lines.forEach(report::say);
  }

  /** Returns what to say once the segment is mended. */
  private String setAside(Verification.DamagedSegment found, Piece.Damaged damage)
      throws IOException {
    boolean reachesEnd = damage.endPosition() == found.segment().size();
    Path copy =
        aside.keep(
            damage.file(), damage.position(), reachesEnd ? Long.MAX_VALUE : damage.endPosition());
    TopicPartition partition = found.log().identity().partition();
    return "Readers of %s-%s now step over offsets %s to %s. %s"
        .formatted(
            partition.topic(),
            partition.partition(),
            damage.baseOffset(),
            damage.nextOffset() - 1,
            copy == null ? "Their bytes were missing." : "Their bytes are in " + copy + ".");
  }
}
