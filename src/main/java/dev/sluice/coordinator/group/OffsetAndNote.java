package dev.sluice.coordinator.group;

import org.jspecify.annotations.Nullable;

/** A committed offset and its note. */
public record OffsetAndNote(long offset, @Nullable String metadata) {}
