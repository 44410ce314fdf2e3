package dev.sluice.coordinator.group;

import dev.sluice.coordinator.machine.PartitionId;
import dev.sluice.engine.PartitionOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The only writer of committed offsets and seeks: each change is made and saved in one step.
 *
 * <p>It also sets aside the offsets of partitions that are missing, and not known to be deleted.
 * They stay stored, appear in no response, and count again once their topic's id is back. A topic
 * that is created again has another id, and so never gets them.
 */
final class GroupOffsets {
  /** A group keeps this many offsets of missing partitions for ever. */
  static final int MISSING_KEPT = 1_000;

  /**
   * Further ones are erased once they have been missing for this long, longer than a broker ever
   * lags.
   */
  static final long MISSING_GRACE_MS = 60 * 60_000;

  private final ConsumerGroup group;

  /** Offsets that were dropped for lying beyond the end, until the partition's next commit. */
  private final Map<PartitionId, Long> outOfRange = new HashMap<>();

  /** The longest missing first. */
  private final Map<UUID, MissingTopic> missingTopics = new LinkedHashMap<>();

  private record MissingTopic(long since, Map<Integer, CommittedOffset> commits) {}

  GroupOffsets(ConsumerGroup group) {
    this.group = group;
  }

  /** Sets an offset that is stored already, and so has no effect to write. */
  void restore(GroupPartition partition, @Nullable CommittedOffset commit) {
    int added = (commit == null ? 0 : 1) - (partition.committed == null ? 0 : 1);
    partition.topic.uses += added;
    partition.topic.commits += added;
    partition.topic.charge(
        GroupMemory.sizeOfMetadata(commit) - GroupMemory.sizeOfMetadata(partition.committed));
    partition.committed = commit;
  }

  void setOffset(GroupPartition partition, @Nullable CommittedOffset commit) {
    outOfRange.remove(partition.id);
    if (!Objects.equals(partition.committed, commit)) {
      restore(partition, commit);
      group.effects.add(new GroupEffect.SetOffset(partition.id, commit));
    }
  }

  /** Deletes a commit at once, since it would be in range again when the log has grown. */
  void dropOutOfRange(GroupPartition partition, long offset) {
    setOffset(partition, null);
    outOfRange.put(partition.id, offset);
  }

  /** The offset that was dropped, if nothing has been committed in its place. */
  @Nullable Long outOfRange(GroupPartition partition) {
    return outOfRange.get(partition.id);
  }

  void setSeek(AssignedPartition assigned, @Nullable Long offset) {
    if (!Objects.equals(assigned.seek, offset)) {
      assigned.seek = offset;
      group.effects.add(new GroupEffect.SetSeek(assigned.member.id, assigned.partition.id, offset));
    }
  }

  /** A consumer's commit, which also ends its seek. */
  void commit(AssignedPartition assigned, CommittedOffset commit) {
    setOffset(assigned.partition, commit);
    setSeek(assigned, null);
    assigned.committed(commit.offset());
  }

  /** Commits a partition's acknowledged position. An offset that stays keeps its metadata. */
  PartitionOffset commitAcknowledged(AssignedPartition assigned) {
    CommittedOffset commit = assigned.partition.committed;
    if (commit == null || commit.offset() != assigned.acknowledged) {
      commit = new CommittedOffset(assigned.acknowledged, null);
    }
    commit(assigned, commit);
    return new PartitionOffset(assigned.partition.name, commit.offset(), commit.metadata());
  }

  /** Commits every acknowledged position that has moved since the member's last commit. */
  List<PartitionOffset> commitAcknowledged(Member member) {
    var stored = new ArrayList<PartitionOffset>();
    for (AssignedPartition assigned : member.unstored) {
      stored.add(commitAcknowledged(assigned));
    }
    member.unstored.clear();
    return stored;
  }

  void setAside(PartitionId partition, CommittedOffset commit, long now) {
    group.memory.charge(sizeOf(commit));
    missingTopics
        .computeIfAbsent(partition.topicId(), id -> new MissingTopic(now, new HashMap<>()))
        .commits()
        .put(partition.partition(), commit);
  }

  boolean hasAnyMissing() {
    return !missingTopics.isEmpty();
  }

  boolean hasMissingIn(UUID topicId) {
    return missingTopics.containsKey(topicId);
  }

  /** Gives a topic the offsets of the partitions that it has. This precedes any use of them. */
  void restoreInto(GroupTopicState topic) {
    MissingTopic missing = missingTopics.get(topic.log.id());
    if (missing == null) {
      return;
    }
    for (int partition = 0; partition < topic.log.partitionCount(); partition++) {
      CommittedOffset commit = missing.commits().remove(partition);
      if (commit != null) {
        group.memory.charge(-sizeOf(commit));
        restore(topic.partition(partition), commit);
      }
    }
    if (missing.commits().isEmpty()) {
      missingTopics.remove(topic.log.id());
    }
  }

  /** Erases what is beyond the limit and older than {@link #MISSING_GRACE_MS}. */
  void trimMissing(long now) {
    int count = missingTopics.values().stream().mapToInt(missing -> missing.commits().size()).sum();
    Iterator<Map.Entry<UUID, MissingTopic>> oldestFirst = missingTopics.entrySet().iterator();
    while (count > MISSING_KEPT) {
      Map.Entry<UUID, MissingTopic> oldest = oldestFirst.next();
      if (now - oldest.getValue().since() < MISSING_GRACE_MS) {
        return;
      }
      count -= oldest.getValue().commits().size();
      erase(oldest.getKey(), oldest.getValue());
      oldestFirst.remove();
    }
  }

  void eraseMissing() {
    missingTopics.forEach(this::erase);
    missingTopics.clear();
  }

  private static long sizeOf(CommittedOffset commit) {
    return GroupMemory.MISSING_OFFSET_BYTES + GroupMemory.sizeOfMetadata(commit);
  }

  private void erase(UUID topicId, MissingTopic missing) {
    missing.commits().values().forEach(commit -> group.memory.charge(-sizeOf(commit)));
    for (int partition : missing.commits().keySet()) {
      group.effects.add(new GroupEffect.SetOffset(new PartitionId(topicId, partition), null));
    }
  }
}
