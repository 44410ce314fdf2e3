package dev.sluice.coordinator.group;

import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.Refusals;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Changes to a group's offsets that none of its consumers asks for. */
final class OffsetResets {
  private final GroupContext parts;

  OffsetResets(GroupContext parts) {
    this.parts = parts;
  }

  /** Checks all of an operator's offsets, and returns the commits that they stand for. */
  Map<GroupPartition, OffsetAndNote> check(List<PartitionOffset> offsets) {
    var checked = new LinkedHashMap<GroupPartition, OffsetAndNote>();
    for (int i = 0; i < offsets.size(); i++) {
      PartitionOffset offset = offsets.get(i);
      parts.topics.require(offset.partition(), "offsets[" + i + "]");
      GroupPartition slot = parts.topics.open(offset.partition());
      if (slot == null) {
        throw Refusals.topicNotFound(offset.partition().topic());
      }
      slot.requireInRange(offset.offset(), "offsets[" + i + "].offset");
      checked.put(slot, new OffsetAndNote(offset.offset(), offset.metadata()));
    }
    return checked;
  }

  List<PartitionOffset> beyondKnownEnd() {
    var offsets = new ArrayList<PartitionOffset>();
    parts
        .topics
        .partitions()
        .forEach(
            slot -> {
              if (slot.committed != null && slot.committed.offset() > slot.highWatermark()) {
                offsets.add(new PartitionOffset(slot.name, slot.committed.offset()));
              }
            });
    return offsets;
  }

  /** Drops a commit unless it has changed, and moves the consumers that still stand at it. */
  void dropOutOfRange(PartitionOffset offset) {
    GroupPartition slot = parts.topics.open(offset.partition());
    if (slot == null || slot.committed == null || slot.committed.offset() != offset.offset()) {
      return;
    }
    parts.readTopics.add(slot.id.topicId());
    parts.offsets.dropOutOfRange(slot, offset.offset());
    for (Member member : slot.holders == 0 ? List.<Member>of() : parts.members.all()) {
      AssignedPartition holding = member.assigned.get(slot.id);
      if (holding != null && holding.seek == null && holding.delivered == offset.offset()) {
        member.unstored.remove(holding);
        parts.handover.position(holding);
        parts.effects.wake(member);
      }
    }
  }
}
