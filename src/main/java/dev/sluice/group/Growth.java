package dev.sluice.group;

import dev.sluice.engine.Interest;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.TopicPartition;
import dev.sluice.group.Logs.TopicLog;
import dev.sluice.memory.StateMemory;
import java.util.HashSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Works out how much heap a change would add to a group, before anything is changed. */
final class Growth {
  private static final int PARTITION_BYTES =
      GroupMemory.SLOT_BYTES + GroupTopic.PAGE_BYTES / GroupTopic.PAGE_SLOTS;

  private final Parts parts;

  Growth(Parts parts) {
    this.parts = parts;
  }

  /** A newcomer may use what the namesake that it replaces has. */
  long ofJoining(Member member, Interest interest) {
    Member namesake = parts.roster.named(member.options.name());
    long freed = namesake == null ? 0 : GroupMemory.sizeOf(namesake);
    return GroupMemory.sizeOf(member) - freed + ofChanging(namesake, interest);
  }

  long ofChanging(@Nullable Member member, Interest interest) {
    long bytes = GroupMemory.sizeOf(interest);
    if (Subscription.isOne(interest)) {
      Subscription subscription = parts.interests.find(interest);
      bytes += subscription.members > 0 ? 0 : ofOpening(subscription);
    } else {
      List<TopicPartition> partitions = Interests.takenByHand(interest);
      bytes += ofSlots(partitions) + (long) GroupMemory.HOLDING_BYTES * partitions.size();
    }
    return member == null ? bytes : bytes - freedBy(member, interest);
  }

  long ofCommitting(List<PartitionOffset> offsets) {
    long bytes = ofSlots(offsets.stream().map(PartitionOffset::partition).toList());
    var counted = new HashSet<Slot>();
    for (PartitionOffset offset : offsets) {
      Slot slot = existing(offset.partition());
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
        parts.interests.subscriptions().stream().filter(each -> each.wants(name)).count();
    long holdings = subscriptions > 0 ? addedPartitions : 0;
    for (Member taker : parts.interests.takers(name)) {
      holdings += Math.min(addedPartitions, Interests.takenByHand(taker.interest).size());
    }
    return holdings == 0
        ? 0
        : GroupMemory.TOPIC_BYTES
            + GroupTopic.PAGE_BYTES
            + subscriptions * GroupMemory.SUBSCRIBED_TOPIC_BYTES
            + holdings * (PARTITION_BYTES + GroupMemory.HOLDING_BYTES);
  }

  private long ofOpening(Subscription subscription) {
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
  private long freedBy(Member member, Interest next) {
    long bytes = GroupMemory.sizeOf(member.interest);
    Subscription subscription = member.subscription;
    if (subscription == null) {
      return bytes + (long) GroupMemory.HOLDING_BYTES * member.holdings.size();
    }
    boolean ends = subscription.members == 1 && !subscription.key.equals(Subscription.keyOf(next));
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

  private @Nullable Slot existing(TopicPartition partition) {
    GroupTopic topic = parts.topics.known(partition.topic());
    return topic == null ? null : topic.existingSlot(partition.partition());
  }
}
