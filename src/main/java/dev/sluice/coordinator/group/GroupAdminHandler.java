package dev.sluice.coordinator.group;

import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.Refusals;
import dev.sluice.memory.StateMemory;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Changes that no consumer asks for: resets, offsets from elsewhere, and the group's deletion. */
final class GroupAdminHandler {
  private final GroupContext state;

  GroupAdminHandler(GroupContext state) {
    this.state = state;
  }

  void reset(List<PartitionOffset> offsets, boolean dryRun) {
    requireEmpty();
    StateMemory.Reservation room = state.reserveFor(offsets);
    try (room) {
      Map<GroupPartition, OffsetAndNote> checked = check(offsets);
      if (!dryRun) {
        state.store();
        checked.forEach(state.offsets::setOffset);
      }
    } finally {
      state.topics.forgetUnused();
    }
  }

  void inherit(List<PartitionOffset> offsets) {
    if (state.exists()) {
      return;
    }
    state.reserveFor(offsets).close();
    for (PartitionOffset offset : offsets) {
      GroupPartition partition = state.topics.open(offset.partition());
      if (partition != null) {
        state.store();
        state.offsets.setOffset(partition, new OffsetAndNote(offset.offset(), offset.metadata()));
      }
    }
    state.topics.forgetUnused();
  }

  void delete() {
    requireEmpty();
    state.topics.partitions().forEach(partition -> state.offsets.setOffset(partition, null));
    state.missingOffsets.eraseAll();
    state.topics.forgetUnused();
    state.effects.add(new GroupEffect.DeleteGroup());
    state.stored = false;
  }

  List<PartitionOffset> beyondKnownEnd() {
    var offsets = new ArrayList<PartitionOffset>();
    for (GroupPartition partition : state.topics.partitions().toList()) {
      if (partition.committed != null && partition.committed.offset() > partition.highWatermark()) {
        offsets.add(new PartitionOffset(partition.name, partition.committed.offset()));
      }
    }
    return offsets;
  }

  void dropOutOfRange(List<PartitionOffset> offsets) {
    offsets.forEach(this::drop);
    state.topics.forgetUnused();
  }

  private void requireEmpty() {
    if (!state.members.all().isEmpty()) {
      throw GroupRefusals.groupActive(state.members.all().size());
    }
  }

  /** Checks all of an operator's offsets, and returns them as commits. */
  private Map<GroupPartition, OffsetAndNote> check(List<PartitionOffset> offsets) {
    var checked = new LinkedHashMap<GroupPartition, OffsetAndNote>();
    for (int i = 0; i < offsets.size(); i++) {
      PartitionOffset offset = offsets.get(i);
      state.topics.require(offset.partition(), "offsets[" + i + "]");
      GroupPartition partition = state.topics.open(offset.partition());
      if (partition == null) {
        throw Refusals.topicNotFound(offset.partition().topic());
      }
      partition.requireInRange(offset.offset(), "offsets[" + i + "].offset");
      checked.put(partition, new OffsetAndNote(offset.offset(), offset.metadata()));
    }
    return checked;
  }

  /**
   * Drops a commit unless it has changed, and moves the consumers whose position is still there.
   */
  private void drop(PartitionOffset offset) {
    GroupPartition partition = state.topics.open(offset.partition());
    if (partition == null
        || partition.committed == null
        || partition.committed.offset() != offset.offset()) {
      return;
    }
    state.readTopics.add(partition.id.topicId());
    state.offsets.dropOutOfRange(partition, offset.offset());
    for (Member member : partition.holders == 0 ? List.<Member>of() : state.members.all()) {
      AssignedPartition assigned = member.assigned.get(partition.id);
      if (assigned != null && assigned.seek == null && assigned.delivered == offset.offset()) {
        member.unstored.remove(assigned);
        state.handover.position(assigned);
        state.effects.wake(member);
      }
    }
  }
}
