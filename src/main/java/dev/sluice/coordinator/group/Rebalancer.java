package dev.sluice.coordinator.group;

import static java.util.Objects.requireNonNull;

import dev.sluice.coordinator.group.assign.PartitionAssignor;
import dev.sluice.engine.ConsumerOptions.Assignor;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/** Counts generations, asks the assignor who should own what, and starts the handovers. */
final class Rebalancer {
  private final GroupSubscriptions interests;
  private final PartitionHandover handover;
  private final EffectBuffer outbox;
  private final ConsumedTopicIds readTopics;

  int generation;

  Rebalancer(
      GroupSubscriptions interests,
      PartitionHandover handover,
      EffectBuffer outbox,
      ConsumedTopicIds readTopics) {
    this.interests = interests;
    this.handover = handover;
    this.outbox = outbox;
    this.readTopics = readTopics;
  }

  void rebalance(long now) {
    raiseGeneration();
    reassign(now);
  }

  void raiseGeneration() {
    generation++;
    saveGroup();
  }

  void saveGroup() {
    outbox.add(new GroupEffect.SaveGroup(generation, interests.assignor, readTopics.stored()));
  }

  /**
   * Whether a subscriber is a spare, whose coming or going changes nothing for the others. This
   * keeps the cost of a crowd of them linear.
   */
  boolean isSpare(Member member) {
    SharedSubscription subscription = requireNonNull(member.shared);
    return member.share == 0
        && member.assigned.isEmpty()
        && subscription.members > subscription.partitions()
        && (interests.assignor != Assignor.ROUND_ROBIN || interests.subscriptions().size() == 1);
  }

  void reassign(long now) {
    Map<String, GroupTopic> topics = new TreeMap<>();
    interests.subscriptions().forEach(subscription -> topics.putAll(subscription.topics));
    Member[] members = interests.subscribers().toArray(Member[]::new);
    for (int i = 0; i < members.length; i++) {
      members[i].index = i;
      members[i].share = 0;
    }
    PartitionAssignor sharing = sharing(topics, members);
    GroupPartition[] slots = new GroupPartition[sharing.partitions()];
    int[] owners = new int[slots.length];
    int next = 0;
    for (GroupTopic topic : topics.values()) {
      for (int partition = 0; partition < topic.log.partitionCount(); partition++) {
        GroupPartition slot = topic.partition(partition);
        slots[next] = slot;
        owners[next++] = slot.owner == null ? PartitionAssignor.NOBODY : slot.owner.member.index;
      }
    }
    int[] targets = sharing.assign(interests.assignor, owners);
    for (int i = 0; i < slots.length; i++) {
      Member target = members[targets[i]];
      target.share++;
      if (slots[i].target != target || owners[i] != targets[i]) {
        handover.direct(slots[i], target, now);
      }
    }
  }

  private PartitionAssignor sharing(Map<String, GroupTopic> topics, Member[] members) {
    Map<String, Integer> numbers = new HashMap<>();
    topics.keySet().forEach(name -> numbers.put(name, numbers.size()));
    Map<SharedSubscription, int[]> wanted = new HashMap<>();
    for (SharedSubscription subscription : interests.subscriptions()) {
      wanted.put(
          subscription,
          subscription.topics.keySet().stream()
              .mapToInt(name -> requireNonNull(numbers.get(name)))
              .toArray());
    }
    int[][] subscriptions = new int[members.length][];
    Arrays.setAll(subscriptions, i -> requireNonNull(wanted.get(members[i].shared)));
    return new PartitionAssignor(
        topics.values().stream().mapToInt(topic -> topic.log.partitionCount()).toArray(),
        subscriptions);
  }
}
