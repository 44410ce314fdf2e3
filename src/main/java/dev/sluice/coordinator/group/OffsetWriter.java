package dev.sluice.coordinator.group;

import dev.sluice.coordinator.machine.PartitionId;
import dev.sluice.engine.PartitionOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The only writer of committed offsets and seeks: each change is made and saved in one step. */
final class OffsetWriter {
  private final EffectBuffer effects;

  /** Offsets that were dropped for lying beyond the end, until the partition's next commit. */
  private final Map<PartitionId, Long> outOfRange = new HashMap<>();

  OffsetWriter(EffectBuffer effects) {
    this.effects = effects;
  }

  /** Sets an offset that is stored already, and so has no effect to write. */
  void restore(GroupPartition partition, @Nullable OffsetAndNote commit) {
    int added = (commit == null ? 0 : 1) - (partition.committed == null ? 0 : 1);
    partition.topic.uses += added;
    partition.topic.commits += added;
    partition.topic.charge(
        GroupMemory.sizeOfMetadata(commit) - GroupMemory.sizeOfMetadata(partition.committed));
    partition.committed = commit;
  }

  void setOffset(GroupPartition partition, @Nullable OffsetAndNote commit) {
    outOfRange.remove(partition.id);
    if (!Objects.equals(partition.committed, commit)) {
      restore(partition, commit);
      effects.add(new GroupEffect.SetOffset(partition.id, commit));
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
      effects.add(new GroupEffect.SetSeek(assigned.member.id, assigned.partition.id, offset));
    }
  }

  /** A consumer's commit, which also ends its seek. */
  void commit(AssignedPartition assigned, OffsetAndNote commit) {
    setOffset(assigned.partition, commit);
    setSeek(assigned, null);
    assigned.committed(commit.offset());
  }

  /** Commits a partition's acknowledged position. An offset that stays keeps its metadata. */
  PartitionOffset commitAcknowledged(AssignedPartition assigned) {
    OffsetAndNote commit = assigned.partition.committed;
    if (commit == null || commit.offset() != assigned.acknowledged) {
      commit = new OffsetAndNote(assigned.acknowledged, null);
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
}
