package dev.sluice.engine;

/** A place in a partition's log. */
public sealed interface Place {
  /** The log start offset. */
  record Earliest() implements Place {}

  /** The end of what can be read. */
  record Latest() implements Place {}

  /** An offset, which must lie between the two. */
  record Offset(long offset) implements Place {}

  /** The first record whose timestamp is this or later, else the end. */
  record Time(long timestamp) implements Place {}
}
