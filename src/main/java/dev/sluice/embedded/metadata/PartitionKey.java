package dev.sluice.embedded.metadata;

import dev.sluice.coordinator.rows.RowReader;
import dev.sluice.coordinator.rows.RowWriter;
import java.util.UUID;

/**
 * The key of a partition's rows: the topic's id, then the partition.
 *
 * <pre>
 * LOG_STARTS        key                 the log start offset
 * COMPACTIONS       key                 how far compaction has come
 * SEGMENTS          key | base offset   the segment as of the last checkpoint
 * DELETED_SEGMENTS  key | base offset   the directory name, until the files are gone
 * </pre>
 */
public record PartitionKey(UUID topicId, int partition) {
  /** Reads the start of a partition's key or a segment's. */
  public static PartitionKey read(RowReader key) {
    return new PartitionKey(key.getUuid(), key.getInt());
  }

  public byte[] toBytes() {
    return writer().toBytes();
  }

  public byte[] segment(long baseOffset) {
    return writer().putLong(baseOffset).toBytes();
  }

  private RowWriter writer() {
    return new RowWriter().putUuid(topicId).putInt(partition);
  }
}
