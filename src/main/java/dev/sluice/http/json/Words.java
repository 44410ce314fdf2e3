package dev.sluice.http.json;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Tests eight bytes of text at a time. A test sets the top bit of the first byte that it finds. */
final class Words {
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final long ONES = 0x0101010101010101L;
  private static final long TOP_BITS = ONES << 7;

  private Words() {}

  /** The first position that is not ASCII, or {@code end}. */
  static int skipAscii(byte[] bytes, int start, int end) {
    int at = start;
    while (end - at >= Long.BYTES && ((long) LONGS.get(bytes, at) & TOP_BITS) == 0) {
      at += Long.BYTES;
    }
    while (at < end && bytes[at] >= 0) {
      at++;
    }
    return at;
  }

  /** The first quote, backslash, control character or byte that is not ASCII, or {@code end}. */
  static int skipPlain(byte[] bytes, int start, int end) {
    int at = start;
    // A word may reach past the end, as long as it stays in the array.
    for (; at < end && at <= bytes.length - Long.BYTES; at += Long.BYTES) {
      long word = (long) LONGS.get(bytes, at);
      // Subtracting wraps a byte that is too small. A borrow can only disturb later bytes.
      long quotes = (word ^ ('"' * ONES)) - ONES;
      long backslashes = (word ^ ('\\' * ONES)) - ONES;
      long controls = word - ' ' * ONES;
      long found = (quotes | backslashes | controls | word) & TOP_BITS;
      if (found != 0) {
        return Math.min(end, at + (Long.numberOfTrailingZeros(found) >>> 3));
      }
    }
    while (at < end && bytes[at] >= ' ' && bytes[at] != '"' && bytes[at] != '\\') {
      at++;
    }
    return Math.min(end, at);
  }
}
