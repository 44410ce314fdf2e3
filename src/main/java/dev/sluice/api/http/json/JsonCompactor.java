package dev.sluice.api.http.json;

import dev.sluice.api.http.text.Utf8;

/**
 * Gives well-formed JSON one spelling, so that equal keys hash alike however a client wrote them:
 * no white space, and only the escapes that JSON demands. Numbers and the order of members stay.
 */
final class JsonCompactor {
  private static final String SHORTENED = "\"\\\b\f\n\r\t";
  private static final String LETTERS = "\"\\bfnrt";
  private static final String HEX_DIGITS = "0123456789ABCDEF";

  private JsonCompactor() {}

  /** Writes the compact text, which is never longer, and returns its length. */
  static int compact(byte[] json, int start, int end, byte[] target) {
    int size = 0;
    boolean inString = false;
    int at = start;
    while (at < end) {
      byte next = json[at];
      if (next != '\\') {
        at++;
        if (inString || !JsonScanner.isSpace(next)) {
          target[size++] = next;
        }
        inString ^= next == '"';
        if (inString) {
          int plain = WordAtATimeScan.skipPlain(json, at, end) - at;
          System.arraycopy(json, at, target, size, plain);
          size += plain;
          at += plain;
        }
      } else if (json[at + 1] != 'u') {
        size = put(JsonEscapes.single(json[at + 1]), target, size);
        at += 2;
      } else {
        int codePoint = JsonEscapes.codePoint(json, at, end);
        size =
            codePoint < 0
                ? putUnit(JsonEscapes.codeUnit(json, at), target, size)
                : put(codePoint, target, size);
        at += Character.charCount(codePoint) * JsonEscapes.CODE_UNIT_BYTES;
      }
    }
    return size;
  }

  private static int put(int codePoint, byte[] target, int at) {
    int shortened = SHORTENED.indexOf(codePoint);
    if (shortened >= 0) {
      target[at] = '\\';
      target[at + 1] = (byte) LETTERS.charAt(shortened);
      return at + 2;
    }
    return codePoint < ' ' ? putUnit(codePoint, target, at) : Utf8.encode(codePoint, target, at);
  }

  private static int putUnit(int unit, byte[] target, int start) {
    int at = start;
    target[at++] = '\\';
    target[at++] = 'u';
    for (int shift = 12; shift >= 0; shift -= 4) {
      target[at++] = (byte) HEX_DIGITS.charAt((unit >> shift) & 0xf);
    }
    return at;
  }
}
