package dev.sluice.testkit.storage;

import java.util.Random;

/** A file or a directory, both as the system's cache has it and as the disk has it. */
sealed interface DiskNode permits FileNode, DirectoryNode {
  /** Each change that was not synced reaches the disk or not, and then the cache is lost. */
  void losePower(Random random);

  /** Forgets what only the cache holds although it counts as written: a failed sync's pages. */
  void evictCleanPages();
}
