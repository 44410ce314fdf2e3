package dev.sluice.coordinator.group;

import dev.sluice.coordinator.machine.TopicLookup.TopicLog;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.Subscription;
import dev.sluice.engine.TopicPartition;
import dev.sluice.memory.StateMemory;
import java.util.HashSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Works out how much heap a change would add to a group, before anything is changed. */
final class MemoryEstimator {
  private static final int PAGED_PARTITION_BYTES =
      GroupMemory.PARTITION_BYTES + GroupTopic.PAGE_BYTES / GroupTopic.PAGE_SIZE;

  private final GroupContext state;

  MemoryEstimator(GroupContext state) {
    this.state = state;
  }

  /** A new member may reuse the heap of the one with its name, which it replaces. */
  long ofJoining(Member member, Subscription subscription) {
    Member sameName = state.members.named(member.options.name());
    long freed = sameName == null ? 0 : GroupMemory.sizeOf(sameName);
    return GroupMemory.sizeOf(member) - freed + ofChanging(sameName, subscription);
  }

  long ofChanging(@Nullable Member member, Subscription subscription) {
    long bytes = GroupMemory.sizeOf(subscription);
    if (SharedSubscription.isShared(subscription)) {
      SharedSubscription shared = state.subscriptions.find(subscription);
      bytes += shared.members > 0 ? 0 : ofOpening(shared);
    } else {
      List<TopicPartition> partitions = GroupSubscriptions.manualPartitions(subscription);
      bytes += ofPartitions(partitions) + (long) GroupMemory.ASSIGNED_BYTES * partitions.size();
    }
    return member == null ? bytes : bytes - freedBy(member, subscription);
  }

  long ofCommitting(List<PartitionOffset> offsets) {
    long bytes = ofPartitions(offsets.stream().map(PartitionOffset::partition).toList());
    var counted = new HashSet<GroupPartition>();
    for (PartitionOffset offset : offsets) {
      GroupPartition groupPartition = existing(offset.partition());
      bytes += StateMemory.sizeOf(offset.metadata());
      if (groupPartition != null && counted.add(groupPartition)) {
        bytes -= GroupMemory.sizeOfMetadata(groupPartition.committed);
      }
    }
    return bytes;
  }

  /** If the topic of this name is created with so many partitions, or gains them. */
  long ofFollowing(String name, int addedPartitions) {
    long subscriptions =
        state.subscriptions.shared().stream().filter(each -> each.wants(name)).count();
    long assignment = subscriptions > 0 ? addedPartitions : 0;
    for (Member reader : state.subscriptions.manualReaders(name)) {
      assignment +=
          Math.min(
              addedPartitions, GroupSubscriptions.manualPartitions(reader.subscription).size());
    }
    return assignment == 0
        ? 0
        : GroupMemory.TOPIC_BYTES
            + GroupTopic.PAGE_BYTES
            + subscriptions * GroupMemory.SUBSCRIBED_TOPIC_BYTES
            + assignment * (PAGED_PARTITION_BYTES + GroupMemory.ASSIGNED_BYTES);
  }

  private long ofOpening(SharedSubscription shared) {
    long bytes = shared.heapBytes();
    for (String name : shared.candidates(state.logs).toList()) {
      GroupTopic known = state.topics.known(name);
      TopicLog log = known == null ? state.logs.find(name) : known.log;
      if (log != null) {
        long partitions = log.partitionCount();
        bytes += GroupMemory.SUBSCRIBED_TOPIC_BYTES;
        bytes += known == null ? GroupMemory.TOPIC_BYTES + GroupTopic.PAGE_BYTES : 0;
        bytes +=
            (partitions - (known == null ? 0 : known.createdPartitions)) * PAGED_PARTITION_BYTES;
        bytes +=
            known != null && known.subscriptions > 0 ? 0 : partitions * GroupMemory.ASSIGNED_BYTES;
      }
    }
    return bytes;
  }

  /** What a member gives up for certain when it takes another subscription. */
  private long freedBy(Member member, Subscription next) {
    long bytes = GroupMemory.sizeOf(member.subscription);
    SharedSubscription shared = member.shared;
    if (shared == null) {
      return bytes + (long) GroupMemory.ASSIGNED_BYTES * member.assigned.size();
    }
    boolean ends = shared.members == 1 && !shared.key.equals(SharedSubscription.keyOf(next));
    return ends ? bytes + shared.heapBytes() : bytes;
  }

  private long ofPartitions(List<TopicPartition> partitions) {
    var pages = new HashSet<TopicPartition>();
    long bytes = 0;
    for (TopicPartition partition : partitions) {
      if (existing(partition) == null) {
        int page = partition.partition() / GroupTopic.PAGE_SIZE;
        bytes += GroupMemory.PARTITION_BYTES;
        if (pages.add(new TopicPartition(partition.topic(), page))) {
          bytes += GroupTopic.PAGE_BYTES + GroupMemory.TOPIC_BYTES;
        }
      }
    }
    return bytes;
  }

  private @Nullable GroupPartition existing(TopicPartition partition) {
    GroupTopic topic = state.topics.known(partition.topic());
    return topic == null ? null : topic.existingPartition(partition.partition());
  }
}
