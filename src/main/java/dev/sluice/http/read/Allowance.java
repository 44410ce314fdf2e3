package dev.sluice.http.read;

import java.util.concurrent.atomic.AtomicLong;

/** A number of bytes that requests borrow from without ever waiting. */
final class Allowance {
  private final AtomicLong free;

  Allowance(long bytes) {
    free = new AtomicLong(bytes);
  }

  /** Takes as much of what is wanted as half of the free bytes cover, and returns how much. */
  int takeUpTo(int wanted) {
    long before = free.getAndUpdate(left -> left - Math.min(wanted, left / 2));
    return (int) Math.min(wanted, before / 2);
  }

  void giveBack(long bytes) {
    free.addAndGet(bytes);
  }
}
