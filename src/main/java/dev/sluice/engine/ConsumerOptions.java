package dev.sluice.engine;

import org.jspecify.annotations.Nullable;

/**
 * What a consumer is created with and keeps for life.
 *
 * @param group null if none was named; a consumer that subscribes then joins {@link #DEFAULT_GROUP}
 * @param assignor null if none was named: the group's, or sticky for its first member
 */
public record ConsumerOptions(
    @Nullable String group,
    @Nullable String name,
    OffsetReset autoOffsetReset,
    boolean autoCommit,
    int autoCommitIntervalMs,
    int sessionTimeoutMs,
    int maxPollIntervalMs,
    int handoverTimeoutMs,
    @Nullable Assignor assignor,
    Format keyFormat,
    Format valueFormat) {

  public static final String DEFAULT_GROUP = "default";
  public static final int MIN_TIMEOUT_MS = 500;
  public static final int MAX_TIMEOUT_MS = 30 * 60_000;

  public static final ConsumerOptions DEFAULTS =
      new ConsumerOptions(
          null,
          null,
          OffsetReset.EARLIEST,
          false,
          5_000,
          45_000,
          300_000,
          10_000,
          null,
          Format.TEXT,
          Format.JSON);

  /** Where to start in a partition with no committed offset. */
  public enum OffsetReset {
    EARLIEST,
    LATEST,
    NONE
  }

  /** How a group shares its partitions. */
  public enum Assignor {
    STICKY,
    RANGE,
    ROUND_ROBIN
  }
}
