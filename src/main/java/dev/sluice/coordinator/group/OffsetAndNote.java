package dev.sluice.coordinator.group;

import org.jspecify.annotations.Nullable;

/** A committed offset and its metadata. */
public record OffsetAndNote(long offset, @Nullable String metadata) {}
