package dev.sluice.coordinator.group;

/** News that polls repeat until a response that carried it is acknowledged. */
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

  /** Returns whether the response that is being made carries the news. */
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
