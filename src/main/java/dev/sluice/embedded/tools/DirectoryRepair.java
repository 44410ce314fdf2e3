package dev.sluice.embedded.tools;

import dev.sluice.coordinator.rows.RowEdits;
import dev.sluice.embedded.directory.DataDirectory;
import dev.sluice.embedded.disk.Disk;
import dev.sluice.embedded.log.LogIdentity;
import dev.sluice.embedded.log.LogRepair;
import dev.sluice.embedded.log.SegmentPart;
import dev.sluice.embedded.metadata.MetadataStore;
import dev.sluice.embedded.metadata.RocksStore;
import dev.sluice.embedded.metadata.SegmentRows;
import dev.sluice.embedded.write.ReplayValidator;
import dev.sluice.engine.TopicPartition;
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
public final class DirectoryRepair {
  private final Disk disk;
  private final DataDirectory directory;
  private final ToolReport report;
  private final Quarantine quarantine;

  private DirectoryRepair(Disk disk, DataDirectory directory, ToolReport report) {
    this.disk = disk;
    this.directory = directory;
    this.report = report;
    this.quarantine = new Quarantine(directory, Instant.now());
  }

  /**
   * Returns whether the directory is now sound. If not, nothing was changed.
   *
   * @param mayCutJournal whether the operator agrees to give up a damaged journal's later entries
   * @throws DataDirectoryException if it is in use, or no data directory that this release knows
   */
  public static boolean run(Disk disk, Path root, boolean mayCutJournal, ToolReport report)
      throws IOException {
    try (DataDirectory directory = DataDirectory.openExisting(disk, root)) {
      return new DirectoryRepair(disk, directory, report).run(mayCutJournal);
    }
  }

  private boolean run(boolean mayCutJournal) throws IOException {
    DirectoryVerifier found = DirectoryVerifier.of(directory, report);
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
      try (MetadataStore store = RocksStore.openReadOnly(directory.store())) {
        new JournalTruncation(directory, store).describe(report);
      }
      report.say(
          "Nothing was changed. Restore a backup, or agree to that loss with --cut-journal.");
      return false;
    }
    directory.upgradeFormat();
    try (MetadataStore store = RocksStore.open(directory.store(), false)) {
      if (found.isJournalDamaged()) {
        cutJournal(store);
      } else {
        moveBackOffsetsPastEnd(store);
      }
      repairSegments(store, found.damagedSegments());
    }
    report.say("The data directory is repaired, and Sluice can be started.");
    return true;
  }

  private void cutJournal(MetadataStore store) throws IOException {
    var cut = new JournalTruncation(directory, store);
    cut.describe(report);
    cut.copyLostData(directory, quarantine);
    cut.apply(disk);
    report.say(
        "The journal is cut. Its old files, and the logs' bytes past the last checkpoint, are in %s."
            .formatted(quarantine.folder()));
  }

  private void moveBackOffsetsPastEnd(MetadataStore store) throws IOException {
    var logs = new ReplayValidator(store, Integer.MAX_VALUE);
    directory.findReplay(store).forEach(logs);
    var pastEnd = new OffsetsPastEnd(store, logs);
    store.write(pastEnd.edits());
    store.sync();
    pastEnd.findings().forEach(sentence -> report.say(sentence + ", and moves back to there."));
  }

  private void repairSegments(MetadataStore store, List<DirectoryVerifier.DamagedSegment> damaged)
      throws IOException {
    var lines = new ArrayList<String>();
    for (DirectoryVerifier.DamagedSegment found : damaged) {
      for (SegmentPart.DamagedRange damage : found.damage()) {
        lines.add(quarantineDamage(found, damage));
      }
    }
    quarantine.sync();
    DataDirectory.createDirectories(disk, directory.topics());
    var repairs = new HashMap<LogIdentity, LogRepair>();
    for (DirectoryVerifier.DamagedSegment found : damaged) {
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
            store.write(SegmentRows.put(new RowEdits(), log, rewritten));
            store.sync();
          });
    }
    lines.forEach(report::say);
  }

  /** Returns the line to report once the segment is repaired. */
  private String quarantineDamage(
      DirectoryVerifier.DamagedSegment found, SegmentPart.DamagedRange damage) throws IOException {
    boolean reachesEnd = damage.endPosition() == found.segment().size();
    Path copy =
        quarantine.copy(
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
