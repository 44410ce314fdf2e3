package dev.sluice.engine;

import java.util.List;

/** What a consumer wants to read. */
public sealed interface Subscription {
  /** Whether its partitions are shared out among the group's members. */
  default boolean isShared() {
    return this instanceof ByName || this instanceof ByPattern;
  }

  /** The partitions of a {@link Manual} one. Any other kind names none. */
  default List<TopicPartition> partitions() {
    return List.of();
  }

  /** Nothing: it has not subscribed yet, or has unsubscribed. */
  record None() implements Subscription {}

  /** Its share of these topics, which need not exist yet. The list is not empty. */
  record ByName(List<String> topics) implements Subscription {}

  /**
   * Its share of every topic whose whole name matches. The engine checks the expression.
   *
   * @param within the topics that it may match at all, now or later
   */
  record ByPattern(String pattern, GlobSet within) implements Subscription {
    public ByPattern(String pattern) {
      this(pattern, GlobSet.ALL);
    }
  }

  /** Exactly these partitions, outside any rebalance. The list is not empty. */
  record Manual(List<TopicPartition> partitions) implements Subscription {}
}
