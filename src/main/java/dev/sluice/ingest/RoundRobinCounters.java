package dev.sluice.ingest;

import dev.sluice.engine.Topic;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** Whose turn it is in each topic, for records with neither a key nor a partition. */
public final class RoundRobinCounters {
  private final Map<UUID, AtomicLong> turns = new ConcurrentHashMap<>();
  private final int maxTopics;

  public RoundRobinCounters(int maxTopics) {
    this.maxTopics = maxTopics;
  }

  /** Takes this many turns and returns the number of the first. */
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
