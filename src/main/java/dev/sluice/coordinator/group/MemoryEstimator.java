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
  private static final int PARTITION_BYTES =
      GroupMemory.SLOT_BYTES + GroupTopic.PAGE_BYTES / GroupTopic.PAGE_SLOTS;

  private final GroupContext parts;

  MemoryEstimator(GroupContext parts) {
    this.parts = parts;
  }

  /** A newcomer may use what the namesake that it replaces has. */
  long ofJoining(Member member, Subscription interest) {
    Member namesake = parts.members.named(member.options.name());
    long freed = namesake == null ? 0 : GroupMemory.sizeOf(namesake);
    return GroupMemory.sizeOf(member) - freed + ofChanging(namesake, interest);
  }

  long ofChanging(@Nullable Member member, Subscription interest) {
    long bytes = GroupMemory.sizeOf(interest);
    if (SharedSubscription.isShared(interest)) {
      SharedSubscription subscription = parts.subscriptions.find(interest);
      bytes += subscription.members > 0 ? 0 : ofOpening(subscription);
    } else {
      List<TopicPartition> partitions = GroupSubscriptions.manualPartitions(interest);
      bytes += ofSlots(partitions) + (long) GroupMemory.HOLDING_BYTES * partitions.size();
    }
    return member == null ? bytes : bytes - freedBy(member, interest);
  }

  long ofCommitting(List<PartitionOffset> offsets) {
    long bytes = ofSlots(offsets.stream().map(PartitionOffset::partition).toList());
    var counted = new HashSet<GroupPartition>();
    for (PartitionOffset offset : offsets) {
      GroupPartition slot = existing(offset.partition());
      bytes += StateMemory.sizeOf(offset.metadata());
      if (slot != null && counted.add(slot)) {
        bytes -= GroupMemory.sizeOfMetadata(slot.committed);
      }
    }
    return bytes;
  }

  /** If the topic of this name is created with so many partitions, or gains them. */
  long ofFollowing(String name, int addedPartitions) {
    long subscriptions =
        parts.subscriptions.subscriptions().stream().filter(each -> each.wants(name)).count();
    long holdings = subscriptions > 0 ? addedPartitions : 0;
    for (Member taker : parts.subscriptions.manualReaders(name)) {
      holdings +=
          Math.min(addedPartitions, GroupSubscriptions.manualPartitions(taker.subscription).size());
    }
    return holdings == 0
        ? 0
        : GroupMemory.TOPIC_BYTES
            + GroupTopic.PAGE_BYTES
            + subscriptions * GroupMemory.SUBSCRIBED_TOPIC_BYTES
            + holdings * (PARTITION_BYTES + GroupMemory.HOLDING_BYTES);
  }

  private long ofOpening(SharedSubscription subscription) {
    long bytes = subscription.heapBytes();
    for (String name : subscription.candidates(parts.logs).toList()) {
      GroupTopic known = parts.topics.known(name);
      TopicLog log = known == null ? parts.logs.find(name) : known.log;
      if (log != null) {
        long partitions = log.partitionCount();
        bytes += GroupMemory.SUBSCRIBED_TOPIC_BYTES;
        bytes += known == null ? GroupMemory.TOPIC_BYTES + GroupTopic.PAGE_BYTES : 0;
        bytes += (partitions - (known == null ? 0 : known.slotCount)) * PARTITION_BYTES;
        bytes +=
            known != null && known.subscriptions > 0 ? 0 : partitions * GroupMemory.HOLDING_BYTES;
      }
    }
    return bytes;
  }

  /** What a member gives up for certain when it takes another interest. */
  private long freedBy(Member member, Subscription next) {
    long bytes = GroupMemory.sizeOf(member.subscription);
    SharedSubscription subscription = member.shared;
    if (subscription == null) {
      return bytes + (long) GroupMemory.HOLDING_BYTES * member.assigned.size();
    }
    boolean ends =
        subscription.members == 1 && !subscription.key.equals(SharedSubscription.keyOf(next));
    return ends ? bytes + subscription.heapBytes() : bytes;
  }

  private long ofSlots(List<TopicPartition> partitions) {
    var pages = new HashSet<TopicPartition>();
    long bytes = 0;
    for (TopicPartition partition : partitions) {
      if (existing(partition) == null) {
        int page = partition.partition() / GroupTopic.PAGE_SLOTS;
        bytes += GroupMemory.SLOT_BYTES;
        if (pages.add(new TopicPartition(partition.topic(), page))) {
          bytes += GroupTopic.PAGE_BYTES + GroupMemory.TOPIC_BYTES;
        }
      }
    }
    return bytes;
  }

  private @Nullable GroupPartition existing(TopicPartition partition) {
    GroupTopic topic = parts.topics.known(partition.topic());
    return topic == null ? null : topic.existingPartition(partition.partition());
  }
}
