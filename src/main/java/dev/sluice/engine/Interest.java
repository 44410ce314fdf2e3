package dev.sluice.engine;

import java.util.List;

/** What a consumer wants to read. */
public sealed interface Interest {
  /** Nothing: it has not said yet, or has given everything up. */
  record Nothing() implements Interest {}

  /** Its share of these topics, which need not exist yet. The list is not empty. */
  record Named(List<String> topics) implements Interest {}

  /**
   * Its share of every topic whose whole name matches. The engine checks the expression.
   *
   * @param within the topics that it may match at all, now or later
   */
  record Matching(String pattern, NameSet within) implements Interest {
    public Matching(String pattern) {
      this(pattern, NameSet.ALL);
    }
  }

  /** Exactly these partitions, outside any rebalance. The list is not empty. */
  record ByHand(List<TopicPartition> partitions) implements Interest {}
}
