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
  private final ConsumerGroup group;

  int generation;

  Rebalancer(ConsumerGroup group) {
    this.group = group;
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
    group.effects.add(
        new GroupEffect.SaveGroup(
            generation, group.subscriptions.assignor, group.readTopics.stored()));
  }

  /**
   * Whether a subscriber is one more than there are partitions for, so that its joining or leaving
   * moves nothing. Skipping the assignor for these keeps the cost of many of them linear.
   */
  boolean isSpare(Member member) {
    SharedSubscription shared = requireNonNull(member.shared);
    return member.share == 0
        && member.assigned.isEmpty()
        && shared.members > shared.partitions()
        && (group.subscriptions.assignor != Assignor.ROUND_ROBIN
            || group.subscriptions.shared().size() == 1);
  }

  void reassign(long now) {
    Map<String, GroupTopic> topics = new TreeMap<>();
    group.subscriptions.shared().forEach(shared -> topics.putAll(shared.topics));
    Member[] members = group.subscriptions.subscribers().toArray(Member[]::new);
    for (int i = 0; i < members.length; i++) {
      members[i].index = i;
      members[i].share = 0;
    }
    PartitionAssignor assignor = assignorFor(topics, members);
    GroupPartition[] partitions = new GroupPartition[assignor.partitions()];
    int[] owners = new int[partitions.length];
    int next = 0;
    for (GroupTopic topic : topics.values()) {
      for (int partition = 0; partition < topic.log.partitionCount(); partition++) {
        GroupPartition groupPartition = topic.partition(partition);
        partitions[next] = groupPartition;
        owners[next++] =
            groupPartition.owner == null
                ? PartitionAssignor.NOBODY
                : groupPartition.owner.member.index;
      }
    }
    int[] targets = assignor.assign(group.subscriptions.assignor, owners);
    for (int i = 0; i < partitions.length; i++) {
      Member target = members[targets[i]];
      target.share++;
      if (partitions[i].target != target || owners[i] != targets[i]) {
        group.handover.direct(partitions[i], target, now);
      }
    }
  }

  private PartitionAssignor assignorFor(Map<String, GroupTopic> topics, Member[] members) {
    Map<String, Integer> numbers = new HashMap<>();
    topics.keySet().forEach(name -> numbers.put(name, numbers.size()));
    Map<SharedSubscription, int[]> wanted = new HashMap<>();
    for (SharedSubscription shared : group.subscriptions.shared()) {
      wanted.put(
          shared,
          shared.topics.keySet().stream()
              .mapToInt(name -> requireNonNull(numbers.get(name)))
              .toArray());
    }
    int[][] topicsByMember = new int[members.length][];
    Arrays.setAll(topicsByMember, i -> requireNonNull(wanted.get(members[i].shared)));
    return new PartitionAssignor(
        topics.values().stream().mapToInt(topic -> topic.log.partitionCount()).toArray(),
        topicsByMember);
  }
}
