package dev.sluice.coordinator.group;

import dev.sluice.coordinator.machine.TopicLookup.TopicLog;
import java.util.Arrays;
import java.util.Collection;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One topic as one group sees it. A partition gets its slot when it is first needed. */
final class GroupTopic {
  /** Slots stand in pages, so that neither a full topic nor one partition of it wastes heap. */
  static final int PAGE_SLOTS = 16;

  static final int PAGE_BYTES = 16 + Integer.BYTES * PAGE_SLOTS;

  private final GroupMemory memory;
  private GroupPartition[] @Nullable [] pages = new GroupPartition[0][];
  private long chargedBytes;

  int slotCount;

  /** How many subscriptions stand for it. */
  int subscriptions;

  /** Replaced when the topic grows. The id stays. */
  TopicLog log;

  /** How many subscriptions, holdings and committed offsets refer to it. */
  int uses;

  /** How many of its partitions have a committed offset. */
  int commits;

  GroupTopic(TopicLog log, GroupMemory memory) {
    this.log = log;
    this.memory = memory;
  }

  GroupPartition partition(int partition) {
    GroupPartition slot = existingPartition(partition);
    if (slot == null) {
      slot = new GroupPartition(this, partition);
      page(partition / PAGE_SLOTS)[partition % PAGE_SLOTS] = slot;
      slotCount++;
      charge(GroupMemory.SLOT_BYTES);
    }
    return slot;
  }

  /** The partition's slot, if it has been needed so far. */
  @Nullable GroupPartition existingPartition(int partition) {
    GroupPartition[] page =
        partition < 0 || partition / PAGE_SLOTS >= pages.length
            ? null
            : pages[partition / PAGE_SLOTS];
    return page == null ? null : page[partition % PAGE_SLOTS];
  }

  Collection<GroupPartition> partitions() {
    return Arrays.stream(pages)
        .filter(Objects::nonNull)
        .flatMap(Arrays::stream)
        .filter(Objects::nonNull)
        .toList();
  }

  /** For heap that goes when the group forgets the topic. */
  void charge(long bytes) {
    chargedBytes += bytes;
    memory.charge(bytes);
  }

  void releaseAll() {
    charge(-chargedBytes);
  }

  private GroupPartition[] page(int number) {
    if (number >= pages.length) {
      int length = Math.max(number, (log.partitionCount() - 1) / PAGE_SLOTS) + 1;
      charge((long) Integer.BYTES * (length - pages.length));
      pages = Arrays.copyOf(pages, length);
    }
    GroupPartition[] page = pages[number];
    if (page == null) {
      page = new GroupPartition[PAGE_SLOTS];
      pages[number] = page;
      charge(PAGE_BYTES);
    }
    return page;
  }
}
