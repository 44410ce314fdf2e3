package dev.sluice.group;

/** News that polls repeat until a response that carried it is acknowledged. */
final class Notice {
  private enum State {
    NONE,
    DUE,
    SENT
  }

  private State state = State.NONE;

  void raise() {
    state = State.DUE;
  }

  boolean isDue() {
    return state == State.DUE;
  }

  /** Returns whether the response that is being made carries the news. */
  boolean send() {
    boolean due = isDue();
    if (due) {
      state = State.SENT;
    }
    return due;
  }

  void acknowledge() {
    if (state == State.SENT) {
      state = State.NONE;
    }
  }

  void responseLost() {
    if (state == State.SENT) {
      state = State.DUE;
    }
  }
}
