package dev.sluice.group;

import org.jspecify.annotations.Nullable;

/** A committed offset and its note. */
public record OffsetAndNote(long offset, @Nullable String metadata) {}
