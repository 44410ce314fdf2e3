package dev.sluice.group;

import org.jspecify.annotations.Nullable;

/** A committed offset and its note. */
public record Commit(long offset, @Nullable String metadata) {}
