package dev.sluice.ingest;

import dev.sluice.engine.Topic;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A counter for each topic, which picks the partition of records with neither a key nor a
 * partition.
 */
public final class RoundRobinCounters {
  private final Map<UUID, AtomicLong> turns = new ConcurrentHashMap<>();
  private final int maxTopics;

  public RoundRobinCounters(int maxTopics) {
    this.maxTopics = maxTopics;
  }

  /** Advances the topic's counter by {@code count}, and returns its value before. */
  long take(Topic topic, int count) {
    AtomicLong next = turns.get(topic.id());
    if (next == null) {
      if (turns.size() >= maxTopics) {
        turns.clear(); // Some of them have been deleted. The others merely start over.
      }
      next = turns.computeIfAbsent(topic.id(), id -> new AtomicLong());
    }
    return next.getAndAdd(count);
  }
}
