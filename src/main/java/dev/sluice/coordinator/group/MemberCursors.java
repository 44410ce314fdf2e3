package dev.sluice.coordinator.group;

import java.util.HexFormat;

/**
 * The two cursors that a consumer may send: the newest, and the last acknowledged. A cursor is a
 * count behind a random prefix, which is drawn anew at each restart, so none is ever reused.
 */
final class MemberCursors {
  private final String prefix;
  private long count;
  String newest;

  /** It covers no unacknowledged delivery, so any response may show it. */
  String acknowledged;

  MemberCursors(long nonce) {
    prefix = HexFormat.of().toHexDigits(nonce) + "-";
    newest = prefix + count;
    acknowledged = newest;
  }

  void advance() {
    newest = prefix + ++count;
  }

  /** Issues a cursor that covers no delivery, and invalidates all before it. */
  void startOver() {
    advance();
    acknowledged = newest;
  }
}
