package dev.sluice.coordinator.group;

import dev.sluice.engine.PartitionOffset;
import org.jspecify.annotations.Nullable;

/** A committed offset and its metadata. */
public record CommittedOffset(long offset, @Nullable String metadata) {
  static CommittedOffset of(PartitionOffset offset) {
    return new CommittedOffset(offset.offset(), offset.metadata());
  }
}
