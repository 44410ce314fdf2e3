package dev.sluice.coordinator.group;

/**
 * A flag, such as "the assignment has changed", that polls repeat until a response that carried it
 * is acknowledged.
 */
final class PendingNotice {
  private enum NoticeState {
    NONE,
    DUE,
    SENT
  }

  private NoticeState state = NoticeState.NONE;

  void raise() {
    state = NoticeState.DUE;
  }

  boolean isDue() {
    return state == NoticeState.DUE;
  }

  /** Returns whether the response that is being made carries the flag. */
  boolean send() {
    boolean due = isDue();
    if (due) {
      state = NoticeState.SENT;
    }
    return due;
  }

  void acknowledge() {
    if (state == NoticeState.SENT) {
      state = NoticeState.NONE;
    }
  }

  void responseLost() {
    if (state == NoticeState.SENT) {
      state = NoticeState.DUE;
    }
  }
}
