package dev.sluice.api.http.json;

import static java.nio.charset.StandardCharsets.UTF_8;

/** A range of an array that is set again and again, so that a record needs no object. */
public final class JsonSpan {
  private static final byte[] NO_BYTES = {};

  private byte[] bytes = NO_BYTES;
  private int start;
  private int length = -1;
  private byte[] scratch = NO_BYTES;

  public JsonSpan set(byte[] source, int from, int to) {
    bytes = source;
    start = from;
    length = to - from;
    return this;
  }

  /** Stands for null, which is not the same as empty. */
  public JsonSpan setNull() {
    length = -1;
    return this;
  }

  /** The text of the JSON string, quotes included, that a scanner found in {@code [from, to)}. */
  public JsonSpan setUnquoted(byte[] source, int from, int to) {
    if (!JsonEscapes.occurIn(source, WordAtATimeScan.skipPlain(source, from + 1, to - 1), to - 1)) {
      return set(source, from + 1, to - 1);
    }
    growScratch(to - from);
    return set(scratch, 0, JsonEscapes.undo(source, from + 1, to - 1, scratch));
  }

  /**
   * The JSON value that a scanner found in {@code [from, to)}, as {@link JsonCompactor} spells it.
   */
  public JsonSpan setCompact(byte[] source, int from, int to) {
    if (!WordAtATimeScan.hasSpaceOrEscape(source, from, to)) {
      return set(source, from, to);
    }
    growScratch(to - from);
    return set(scratch, 0, JsonCompactor.compact(source, from, to, scratch));
  }

  public boolean isNull() {
    return length < 0;
  }

  public byte[] bytes() {
    return bytes;
  }

  public int start() {
    return start;
  }

  /** The number of bytes, which is 0 for null. */
  public int length() {
    return Math.max(0, length);
  }

  public boolean holds(byte[] expected) {
    return length == expected.length
        && JsonScanner.startsWith(bytes, start, start + length, expected);
  }

  public String text() {
    return new String(bytes, start, length(), UTF_8);
  }

  private void growScratch(int size) {
    if (scratch.length < size) {
      scratch = new byte[Math.max(size, 2 * scratch.length)];
    }
  }
}
