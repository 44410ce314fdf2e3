package dev.sluice.embedded.write;

/**
 * How long the writer lets entries gather before its next round. A sync costs as much CPU as
 * several small requests, so many clients with little to write gain from fewer, fuller rounds. A
 * few clients, and large requests, never wait.
 */
final class CommitDelay {
  static final int MIN_ENTRIES = 4;

  /** So many share a sync well enough. Waiting for more would leave the cores idle during it. */
  static final int FULL_ENTRIES = 20;

  static final long SMALL_ROUND_BYTES = 64 * 1024;
  static final long MAX_NANOS = 1_000_000;

  private CommitDelay() {}

  /**
   * The delay after a round. It is at most as long as that round took, which the clients that were
   * just answered would otherwise wait for behind the next.
   */
  static long nanosAfter(int entries, long bytes, long roundNanos) {
    return entries >= MIN_ENTRIES && entries < FULL_ENTRIES && isSmall(bytes)
        ? Math.min(roundNanos, MAX_NANOS)
        : 0;
  }

  static boolean isSmall(long roundBytes) {
    return roundBytes < SMALL_ROUND_BYTES;
  }
}
