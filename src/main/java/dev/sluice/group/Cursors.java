package dev.sluice.group;

import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * The two cursors of a consumer that mean something: the newest, and the last acknowledged. A
 * cursor is a count behind a random prefix, which is drawn anew at each restart, so none is ever
 * reused.
 */
final class Cursors {
  private final String prefix;
  private long count;
  private String newest;
  private @Nullable String acknowledged;

  Cursors(long nonce) {
    prefix = HexFormat.of().toHexDigits(nonce) + "-";
    newest = prefix + count;
  }

  String newest() {
    return newest;
  }

  /** Whether this is the newest cursor, for which none at all also stands. */
  boolean isNewest(@Nullable String cursor) {
    return cursor == null || cursor.equals(newest);
  }

  boolean isAcknowledged(@Nullable String cursor) {
    return cursor != null && cursor.equals(acknowledged);
  }

  void acknowledge() {
    acknowledged = newest;
  }

  void advance() {
    newest = prefix + ++count;
  }

  /** Issues a cursor and voids all before it. */
  void startOver() {
    advance();
    acknowledged = null;
  }
}
