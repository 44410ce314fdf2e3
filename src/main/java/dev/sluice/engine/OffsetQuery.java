package dev.sluice.engine;

/** Names an offset in a partition's log. */
public sealed interface OffsetQuery {
  /** The log start offset. */
  record Earliest() implements OffsetQuery {}

  /** The end of what can be read. */
  record Latest() implements OffsetQuery {}

  /** An offset, which must lie between the two. */
  record AtOffset(long offset) implements OffsetQuery {}

  /** The first record whose timestamp is this or later, else the end. */
  record AtTime(long timestamp) implements OffsetQuery {}
}
