package dev.sluice.api.http.json;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Tests eight bytes of text at a time. A test sets the top bit of the first byte that it finds. */
final class WordAtATimeScan {
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle INTS =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
  private static final long ONES = 0x0101010101010101L;
  private static final long TOP_BITS = ONES << 7;

  private WordAtATimeScan() {}

  /** The first quote, backslash, control character or byte that is not ASCII, or {@code end}. */
  static int skipPlain(byte[] bytes, int start, int end) {
    // Most text ends within a word, and entering a compiled loop costs more than testing one.
    long found = hasWord(bytes, start) ? notPlain((long) LONGS.get(bytes, start)) : 0;
    return found != 0 ? first(found, start, end) : skipAnyPlain(bytes, start, end);
  }

  /** The first position that is not a digit, or {@code end}. */
  static int skipDigits(byte[] bytes, int start, int end) {
    long found = hasWord(bytes, start) ? notDigits((long) LONGS.get(bytes, start)) : 0;
    return found != 0 ? first(found, start, end) : skipAnyDigits(bytes, start, end);
  }

  /** Whether the text stands at this position. The array must have room for it. */
  static boolean matches(byte[] bytes, int start, byte[] text) {
    int last = text.length - Integer.BYTES;
    if (last < 0 || last > Integer.BYTES) {
      return Arrays.equals(bytes, start, start + text.length, text, 0, text.length);
    }
    // Literals and the usual field names are covered by two reads, which may overlap.
    return (int) INTS.get(bytes, start) == (int) INTS.get(text, 0)
        && (int) INTS.get(bytes, start + last) == (int) INTS.get(text, last);
  }

  /** Whether there is a backslash, a space or a control character. */
  static boolean hasSpaceOrEscape(byte[] bytes, int start, int end) {
    long found = 0;
    int at = start;
    for (; end - at >= Long.BYTES; at += Long.BYTES) {
      long word = (long) LONGS.get(bytes, at);
      found |= (((word ^ ('\\' * ONES)) - ONES) | (word - (' ' + 1) * ONES)) & ~word;
    }
    for (; at < end; at++) {
      if (bytes[at] == '\\' || JsonScanner.isSpace(bytes[at])) {
        return true;
      }
    }
    return (found & TOP_BITS) != 0;
  }

  /** A word may reach past the end of the text, as long as it stays in the array. */
  private static boolean hasWord(byte[] bytes, int at) {
    return at <= bytes.length - Long.BYTES;
  }

  private static int first(long found, int wordStart, int end) {
    return Math.min(end, wordStart + (Long.numberOfTrailingZeros(found) >>> 3));
  }

  /** Subtracting wraps a byte that is too small. A borrow can only disturb later bytes. */
  private static long notPlain(long word) {
    long quotes = (word ^ ('"' * ONES)) - ONES;
    long backslashes = (word ^ ('\\' * ONES)) - ONES;
    long controls = word - ' ' * ONES;
    return (quotes | backslashes | controls | word) & TOP_BITS;
  }

  private static long notDigits(long word) {
    long below = word - '0' * ONES;
    long above = word + (0x7f - '9') * ONES;
    return (below | above | word) & TOP_BITS;
  }

  private static int skipAnyDigits(byte[] bytes, int start, int end) {
    int at = start;
    while (at < end && JsonScanner.isDigit(bytes[at])) {
      at++;
    }
    return at;
  }

  private static int skipAnyPlain(byte[] bytes, int start, int end) {
    int at = start;
    for (; at < end && hasWord(bytes, at); at += Long.BYTES) {
      long found = notPlain((long) LONGS.get(bytes, at));
      if (found != 0) {
        return first(found, at, end);
      }
    }
    while (at < end && bytes[at] >= ' ' && bytes[at] != '"' && bytes[at] != '\\') {
      at++;
    }
    return Math.min(end, at);
  }
}
