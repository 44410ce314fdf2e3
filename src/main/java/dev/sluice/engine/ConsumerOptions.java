package dev.sluice.engine;

import org.jspecify.annotations.Nullable;

/**
 * What a consumer is created with and keeps for life.
 *
 * @param group null if none was named; a consumer that subscribes then joins {@link #DEFAULT_GROUP}
 * @param assignor null if none was named: the group's, or sticky for its first member
 * @param instance null unless the consumer is an instance of Kafka REST v2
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
    DataFormat keyFormat,
    DataFormat valueFormat,
    @Nullable Instance instance) {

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
          DataFormat.TEXT,
          DataFormat.JSON,
          null);

  /** The same options, as those of an instance. */
  public ConsumerOptions of(Instance owner) {
    return new ConsumerOptions(
        group,
        name,
        autoOffsetReset,
        autoCommit,
        autoCommitIntervalMs,
        sessionTimeoutMs,
        maxPollIntervalMs,
        handoverTimeoutMs,
        assignor,
        keyFormat,
        valueFormat,
        owner);
  }

  /**
   * What a consumer of Kafka REST v2 keeps beside its options. Such a consumer has a group and a
   * name, which it never takes from another. It polls without a cursor, may commit a partition that
   * nobody holds, and ends after its session timeout even without a subscription.
   *
   * @param waitMs how long a poll waits that does not say
   * @param minBytes how much a poll waits for
   */
  public record Instance(Dialect dialect, int waitMs, int minBytes) {}

  /** Whose reading of Kafka REST v2 a client expects. */
  public enum Dialect {
    /** Not known. It answers as Confluent does, and commits so that no client skips a record. */
    AUTO,
    CONFLUENT,
    STRIMZI
  }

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
