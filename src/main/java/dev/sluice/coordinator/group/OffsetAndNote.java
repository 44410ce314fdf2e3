package dev.sluice.coordinator.group;

import dev.sluice.engine.PartitionOffset;
import org.jspecify.annotations.Nullable;

/** A committed offset and its metadata. */
public record OffsetAndNote(long offset, @Nullable String metadata) {
  static OffsetAndNote of(PartitionOffset offset) {
    return new OffsetAndNote(offset.offset(), offset.metadata());
  }
}
