package dev.sluice.coordinator.group;

import dev.sluice.coordinator.machine.PartitionId;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;

/**
 * Committed offsets of partitions that are missing, and not known to be deleted. They stay stored,
 * appear in no response, and count again once their topic's id is back. A topic that is created
 * again has another id, and so never gets them.
 */
final class MissingTopicOffsets {
  /** A group keeps this many for ever. */
  static final int KEPT = 1_000;

  /** Further ones are erased once they have been missing for this long, which no broker lags. */
  static final long GRACE_MS = 60 * 60_000;

  private final ConsumerGroup group;

  /** The longest missing first. */
  private final Map<UUID, MissingTopic> topics = new LinkedHashMap<>();

  private record MissingTopic(long since, Map<Integer, OffsetAndNote> commits) {}

  MissingTopicOffsets(ConsumerGroup group) {
    this.group = group;
  }

  void keep(PartitionId partition, OffsetAndNote commit, long now) {
    group.memory.charge(sizeOf(commit));
    topics
        .computeIfAbsent(partition.topicId(), id -> new MissingTopic(now, new HashMap<>()))
        .commits()
        .put(partition.partition(), commit);
  }

  boolean isEmpty() {
    return topics.isEmpty();
  }

  boolean hasAnyIn(UUID topicId) {
    return topics.containsKey(topicId);
  }

  /** Gives a topic the offsets of the partitions that it has. This precedes any use of them. */
  void restoreInto(GroupTopic topic) {
    MissingTopic missing = topics.get(topic.log.id());
    if (missing == null) {
      return;
    }
    for (int partition = 0; partition < topic.log.partitionCount(); partition++) {
      OffsetAndNote commit = missing.commits().remove(partition);
      if (commit != null) {
        group.memory.charge(-sizeOf(commit));
        group.offsets.restore(topic.partition(partition), commit);
      }
    }
    if (missing.commits().isEmpty()) {
      topics.remove(topic.log.id());
    }
  }

  /** Erases what is beyond the limit and older than {@link #GRACE_MS}. */
  void trim(long now) {
    int count = topics.values().stream().mapToInt(missing -> missing.commits().size()).sum();
    Iterator<Map.Entry<UUID, MissingTopic>> oldestFirst = topics.entrySet().iterator();
    while (count > KEPT) {
      Map.Entry<UUID, MissingTopic> oldest = oldestFirst.next();
      if (now - oldest.getValue().since() < GRACE_MS) {
        return;
      }
      count -= oldest.getValue().commits().size();
      erase(oldest.getKey(), oldest.getValue());
      oldestFirst.remove();
    }
  }

  void eraseAll() {
    topics.forEach(this::erase);
    topics.clear();
  }

  private static long sizeOf(OffsetAndNote commit) {
    return GroupMemory.MISSING_OFFSET_BYTES + GroupMemory.sizeOfMetadata(commit);
  }

  private void erase(UUID topicId, MissingTopic missing) {
    missing.commits().values().forEach(commit -> group.memory.charge(-sizeOf(commit)));
    for (int partition : missing.commits().keySet()) {
      group.effects.add(new GroupEffect.SetOffset(new PartitionId(topicId, partition), null));
    }
  }
}
