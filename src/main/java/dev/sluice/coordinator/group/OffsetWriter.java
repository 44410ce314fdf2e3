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
  private final EffectBuffer outbox;

  /** Offsets that were dropped for lying beyond the end, until the partition's next commit. */
  private final Map<PartitionId, Long> outOfRange = new HashMap<>();

  OffsetWriter(EffectBuffer outbox) {
    this.outbox = outbox;
  }

  /** Takes over an offset that is stored already. */
  void restore(GroupPartition slot, @Nullable OffsetAndNote commit) {
    int added = (commit == null ? 0 : 1) - (slot.committed == null ? 0 : 1);
    slot.topic.uses += added;
    slot.topic.commits += added;
    slot.topic.charge(
        GroupMemory.sizeOfMetadata(commit) - GroupMemory.sizeOfMetadata(slot.committed));
    slot.committed = commit;
  }

  void setOffset(GroupPartition slot, @Nullable OffsetAndNote commit) {
    outOfRange.remove(slot.id);
    if (!Objects.equals(slot.committed, commit)) {
      restore(slot, commit);
      outbox.add(new GroupEffect.SetOffset(slot.id, commit));
    }
  }

  /** Deletes a commit at once, since it would be in range again when the log has grown. */
  void dropOutOfRange(GroupPartition slot, long offset) {
    setOffset(slot, null);
    outOfRange.put(slot.id, offset);
  }

  /** The offset that was dropped, if nothing has been committed in its place. */
  @Nullable Long outOfRange(GroupPartition slot) {
    return outOfRange.get(slot.id);
  }

  void setSeek(AssignedPartition holding, @Nullable Long offset) {
    if (!Objects.equals(holding.seek, offset)) {
      holding.seek = offset;
      outbox.add(new GroupEffect.SetSeek(holding.member.id, holding.partition.id, offset));
    }
  }

  /** A consumer's commit, which also ends its seek. */
  void commit(AssignedPartition holding, OffsetAndNote commit) {
    setOffset(holding.partition, commit);
    setSeek(holding, null);
    holding.committed(commit.offset());
  }

  /** Commits a holding's acknowledged position. An offset that stays keeps its note. */
  PartitionOffset commitAcknowledged(AssignedPartition holding) {
    OffsetAndNote commit = holding.partition.committed;
    if (commit == null || commit.offset() != holding.acknowledged) {
      commit = new OffsetAndNote(holding.acknowledged, null);
    }
    commit(holding, commit);
    return new PartitionOffset(holding.partition.name, commit.offset(), commit.metadata());
  }

  /** Commits every acknowledged position that has moved since the member's last commit. */
  List<PartitionOffset> commitAcknowledged(Member member) {
    var stored = new ArrayList<PartitionOffset>();
    for (AssignedPartition holding : member.unstored) {
      stored.add(commitAcknowledged(holding));
    }
    member.unstored.clear();
    return stored;
  }
}
