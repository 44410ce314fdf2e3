package dev.sluice.embedded.powerloss;

import dev.sluice.embedded.disk.Disk;
import dev.sluice.testkit.storage.FaultyDisk;
import java.lang.StackWalker.StackFrame;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * Tells syncs apart by where storage makes them, so that a run can do without one. A site is the
 * line that syncs together with its caller, since one method may serve several purposes.
 */
final class SyncSites {
  private final Predicate<String> skipped;
  private final boolean watching;
  private final Set<String> seen = new TreeSet<>();

  private SyncSites(boolean watching, Predicate<String> skipped) {
    this.watching = watching;
    this.skipped = skipped;
  }

  static SyncSites ignored() {
    return new SyncSites(false, site -> false);
  }

  static SyncSites recorded() {
    return new SyncSites(true, site -> false);
  }

  /** Skips the syncs of every site whose name contains this. */
  static SyncSites without(String name) {
    return new SyncSites(true, site -> site.contains(name));
  }

  Set<String> seen() {
    return seen;
  }

  /** Whether syncs were watched, and all of them were made. */
  boolean skippedNothing() {
    return watching && seen.stream().noneMatch(skipped);
  }

  boolean skipsCaller(DiskStep sync) {
    if (!watching) {
      return false;
    }
    List<StackFrame> frames =
        StackWalker.getInstance().walk(all -> all.filter(SyncSites::isStorage).limit(2).toList());
    String site =
        "%s:%s from %s (%s)"
            .formatted(
                nameOf(frames.get(0)),
                frames.get(0).getLineNumber(),
                nameOf(frames.get(1)),
                sync.name().toLowerCase(Locale.ROOT).replace("_sync", ""));
    seen.add(site);
    return skipped.test(site);
  }

  private static boolean isStorage(StackFrame frame) {
    String name = frame.getClassName();
    return name.startsWith("dev.sluice.")
        && !name.startsWith(SyncSites.class.getPackageName())
        && !name.startsWith(FaultyDisk.class.getPackageName())
        && !name.startsWith(Disk.class.getPackageName());
  }

  private static String nameOf(StackFrame frame) {
    String name = frame.getClassName();
    return name.substring(name.lastIndexOf('.') + 1) + "." + frame.getMethodName();
  }
}
