package dev.sluice.group;

import dev.sluice.group.Logs.TopicLog;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One topic as one group sees it. A partition gets its slot when it is first needed. */
final class GroupTopic {
  private final Map<Integer, Slot> slots = new HashMap<>();

  /** Replaced when the topic grows. The id stays. */
  TopicLog log;

  /** How many subscriptions, holdings and committed offsets refer to it. */
  int uses;

  /** How many of its partitions have a committed offset. */
  int commits;

  GroupTopic(TopicLog log) {
    this.log = log;
  }

  Slot slot(int partition) {
    Slot slot = slots.get(partition);
    if (slot == null) {
      slot = new Slot(this, partition);
      slots.put(partition, slot);
    }
    return slot;
  }

  /** The partition's slot, if it has been needed so far. */
  @Nullable Slot existingSlot(int partition) {
    return slots.get(partition);
  }

  Collection<Slot> slots() {
    return slots.values();
  }
}
