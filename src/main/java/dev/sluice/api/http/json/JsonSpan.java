package dev.sluice.api.http.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.record.ByteRange;
import java.util.Arrays;

/** A range that can also hold JSON text with its escapes undone, in an array that it reuses. */
public final class JsonSpan extends ByteRange {
  private byte[] scratch = bytes(); // Empty.

  /**
   * Sets the text of the JSON string that a scanner found in {@code [from, to)}, quotes included.
   */
  public void setUnquoted(byte[] source, int from, int to) {
    if (JsonEscapes.occurIn(source, WordAtATimeScan.skipPlain(source, from + 1, to - 1), to - 1)) {
      growScratch(to - from);
      set(scratch, 0, JsonEscapes.undo(source, from + 1, to - 1, scratch));
    } else {
      set(source, from + 1, to - 1);
    }
  }

  /** Sets the JSON value that a scanner found, as {@link JsonCompactor} spells it. */
  public void setCompact(byte[] source, int from, int to) {
    if (WordAtATimeScan.hasSpaceOrEscape(source, from, to)) {
      growScratch(to - from);
      set(scratch, 0, JsonCompactor.compact(source, from, to, scratch));
    } else {
      set(source, from, to);
    }
  }

  public boolean holds(byte[] expected) {
    return !isNull()
        && Arrays.equals(bytes(), start(), start() + length(), expected, 0, expected.length);
  }

  public String text() {
    return new String(bytes(), start(), length(), UTF_8);
  }

  private void growScratch(int size) {
    if (scratch.length < size) {
      scratch = new byte[Math.max(size, 2 * scratch.length)];
    }
  }
}
