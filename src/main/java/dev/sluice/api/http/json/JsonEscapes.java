package dev.sluice.api.http.json;

import dev.sluice.api.http.text.Utf8;
import dev.sluice.engine.ErrorCode;

/** Undoes the escapes of a JSON string that {@link JsonScanner} has accepted. */
final class JsonEscapes {
  static final int CODE_UNIT_BYTES = 6;

  private JsonEscapes() {}

  static boolean occurIn(byte[] bytes, int start, int end) {
    for (int at = start; at < end; at++) {
      if (bytes[at] == '\\') {
        return true;
      }
    }
    return false;
  }

  /** The UTF-16 unit of the six-byte escape here, or a negative number if a digit is not hex. */
  static int codeUnit(byte[] bytes, int at) {
    int unit = 0;
    for (int i = 2; i < CODE_UNIT_BYTES; i++) {
      unit = (unit << 4) | Character.digit(bytes[at + i], 16);
    }
    return unit;
  }

  /** Writes the UTF-8 of a string's content, which is never longer, and returns its length. */
  static int undo(byte[] bytes, int start, int end, byte[] target) {
    int size = 0;
    int at = start;
    while (at < end) {
      if (bytes[at] != '\\') {
        target[size++] = bytes[at++];
      } else if (bytes[at + 1] != 'u') {
        target[size++] = single(bytes[at + 1]);
        at += 2;
      } else {
        int codePoint = codePoint(bytes, at, end);
        if (codePoint < 0) {
          throw ErrorCode.INVALID_REQUEST.because(
              "A string has \\u%04x, half of a surrogate pair, which UTF-8 cannot hold. Send the whole pair."
                  .formatted(codeUnit(bytes, at)));
        }
        size = Utf8.encode(codePoint, target, size);
        at += Character.charCount(codePoint) * CODE_UNIT_BYTES;
      }
    }
    return size;
  }

  static byte single(byte letter) {
    return switch (letter) {
      case 'b' -> '\b';
      case 'f' -> '\f';
      case 'n' -> '\n';
      case 'r' -> '\r';
      case 't' -> '\t';
      default -> letter;
    };
  }

  /** What the escape or the pair of escapes here stands for, or -1 for half a pair. */
  static int codePoint(byte[] bytes, int at, int end) {
    char unit = (char) codeUnit(bytes, at);
    if (!Character.isSurrogate(unit)) {
      return unit;
    }
    int next = at + CODE_UNIT_BYTES;
    if (next < end && bytes[next] == '\\' && bytes[next + 1] == 'u') {
      char low = (char) codeUnit(bytes, next);
      if (Character.isSurrogatePair(unit, low)) {
        return Character.toCodePoint(unit, low);
      }
    }
    return -1;
  }
}
