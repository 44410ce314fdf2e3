package dev.sluice.coordinator.group;

import dev.sluice.coordinator.machine.TopicLookup.TopicLog;
import java.util.Arrays;
import java.util.Collection;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One topic as one group sees it. A {@link GroupPartition} is created when it is first needed. */
final class GroupTopicState {
  /** Partitions are kept in pages, so that using few of a large topic takes little heap. */
  static final int PAGE_SIZE = 16;

  static final int PAGE_BYTES = 16 + Integer.BYTES * PAGE_SIZE;

  private final GroupMemory memory;
  private GroupPartition[] @Nullable [] pages = new GroupPartition[0][];
  private long chargedBytes;

  int createdPartitions;

  /** How many subscriptions match it. */
  int subscriptions;

  /** Replaced when the topic grows. The id stays. */
  TopicLog log;

  /** How many subscriptions, assigned partitions and committed offsets refer to it. */
  int uses;

  /** How many of its partitions have a committed offset. */
  int commits;

  GroupTopicState(TopicLog log, GroupMemory memory) {
    this.log = log;
    this.memory = memory;
  }

  GroupPartition partition(int partition) {
    GroupPartition groupPartition = existingPartition(partition);
    if (groupPartition == null) {
      groupPartition = new GroupPartition(this, partition);
      page(partition / PAGE_SIZE)[partition % PAGE_SIZE] = groupPartition;
      createdPartitions++;
      charge(GroupMemory.PARTITION_BYTES);
    }
    return groupPartition;
  }

  /** The partition, if it has been needed so far. */
  @Nullable GroupPartition existingPartition(int partition) {
    GroupPartition[] page =
        partition < 0 || partition / PAGE_SIZE >= pages.length
            ? null
            : pages[partition / PAGE_SIZE];
    return page == null ? null : page[partition % PAGE_SIZE];
  }

  Collection<GroupPartition> partitions() {
    return Arrays.stream(pages)
        .filter(Objects::nonNull)
        .flatMap(Arrays::stream)
        .filter(Objects::nonNull)
        .toList();
  }

  /** Charges heap that is released when the group forgets the topic. */
  void charge(long bytes) {
    chargedBytes += bytes;
    memory.charge(bytes);
  }

  void releaseAll() {
    charge(-chargedBytes);
  }

  private GroupPartition[] page(int number) {
    if (number >= pages.length) {
      int length = Math.max(number, (log.partitionCount() - 1) / PAGE_SIZE) + 1;
      charge((long) Integer.BYTES * (length - pages.length));
      pages = Arrays.copyOf(pages, length);
    }
    GroupPartition[] page = pages[number];
    if (page == null) {
      page = new GroupPartition[PAGE_SIZE];
      pages[number] = page;
      charge(PAGE_BYTES);
    }
    return page;
  }
}
