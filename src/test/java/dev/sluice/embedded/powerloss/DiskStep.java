package dev.sluice.embedded.powerloss;

/** An operation that changes the disk or the store. A crash can come before any of them. */
enum DiskStep {
  WRITE,
  TRUNCATE,
  CREATE,
  RENAME,
  DELETE,
  FILE_SYNC,
  DIRECTORY_SYNC,
  STORE_WRITE,
  STORE_SYNC,
  /** The store has done its part, and its caller has yet to hear so. */
  STORE_RETURN;

  boolean isSync() {
    return this == FILE_SYNC || this == DIRECTORY_SYNC || this == STORE_SYNC;
  }

  /**
   * Whether other actors may run just before this step. They share one thread, so a monitor would
   * not keep them out: these are the steps that storage takes without a lock that they need.
   */
  boolean yields() {
    return isSync() || this == DELETE || this == STORE_WRITE || this == STORE_RETURN;
  }
}
