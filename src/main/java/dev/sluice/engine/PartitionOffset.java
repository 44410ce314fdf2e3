package dev.sluice.engine;

import org.jspecify.annotations.Nullable;

/** The next offset to read in a partition, with the metadata that a commit may attach to it. */
public record PartitionOffset(TopicPartition partition, long offset, @Nullable String metadata) {
  /** The longest metadata, in characters. Kafka's default is the same. */
  public static final int MAX_METADATA_LENGTH = 4096;

  public PartitionOffset(TopicPartition partition, long offset) {
    this(partition, offset, null);
  }
}
