package dev.sluice.coordinator.group;

import dev.sluice.engine.ConsumerOptions.Behavior;
import java.util.Comparator;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The members, ordered by their next timeout. A request only postpones a timeout, so it does not
 * reorder the queue: the member is checked at the old time, and queued again.
 */
final class MemberDeadlines {
  static final long IDLE_TIMEOUT_MS = 60 * 60_000;

  private final NavigableSet<Member> queue =
      new TreeSet<>(
          Comparator.<Member>comparingLong(member -> member.checkAt)
              .thenComparing(member -> member.id));

  /** Must follow whatever can bring a member's deadline forward. */
  void review(Member member) {
    long deadline = deadline(member);
    if (deadline < member.checkAt) {
      remove(member);
      member.checkAt = deadline;
      queue.add(member);
    }
  }

  void remove(Member member) {
    queue.remove(member);
    member.checkAt = Long.MAX_VALUE;
  }

  long next() {
    return queue.isEmpty() ? Long.MAX_VALUE : queue.first().checkAt;
  }

  /** Takes a member whose deadline has come out of the queue. */
  @Nullable Member takeOverdue(long now) {
    while (next() <= now) {
      Member member = queue.first();
      remove(member);
      if (deadline(member) <= now) {
        return member;
      }
      review(member);
    }
    return null;
  }

  /** Which timeout passed first for an overdue member that is not polling. */
  static EvictionReason reason(Member member) {
    if (member.shared == null) {
      return EvictionReason.IDLE;
    }
    return sessionEnd(member) <= pollIntervalEnd(member)
        ? EvictionReason.SESSION_TIMEOUT
        : EvictionReason.POLL_INTERVAL;
  }

  /** While a member polls it cannot be evicted, and is between batches, so a handover can end. */
  private static long deadline(Member member) {
    if (member.timeoutsSuspended) {
      return Long.MAX_VALUE;
    }
    if (member.poll != null) {
      return member.revoking.isEmpty()
          ? Long.MAX_VALUE
          : member.revoking.iterator().next().handoverDeadline;
    }
    if (member.shared != null) {
      return Math.min(sessionEnd(member), pollIntervalEnd(member));
    }
    return member.options.has(Behavior.EXPIRE_UNSUBSCRIBED)
        ? sessionEnd(member)
        : member.lastRequestAt + IDLE_TIMEOUT_MS;
  }

  private static long sessionEnd(Member member) {
    return member.lastRequestAt + member.options.sessionTimeoutMs();
  }

  private static long pollIntervalEnd(Member member) {
    return member.lastPollAt + member.options.maxPollIntervalMs();
  }
}
