package dev.sluice.coordinator.group;

import dev.sluice.coordinator.machine.PartitionId;
import dev.sluice.coordinator.machine.TopicLookup.TopicLog;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.TopicPartition;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The topics that a group uses, by name. An entry changes only when the group is told of the
 * change, so the group never sees two topics under one name.
 */
final class GroupTopics {
  private final ConsumerGroup group;
  private final Map<String, GroupTopicState> topics = new TreeMap<>();

  GroupTopics(ConsumerGroup group) {
    this.group = group;
  }

  /** The topic if the group uses it. */
  @Nullable GroupTopicState known(String name) {
    return topics.get(name);
  }

  /** The topic if it exists. */
  @Nullable GroupTopicState open(String name) {
    GroupTopicState topic = topics.get(name);
    if (topic == null) {
      TopicLog log = group.logs.find(name);
      if (log != null) {
        topic = new GroupTopicState(log, group.memory);
        topic.charge(GroupMemory.TOPIC_BYTES);
        topics.put(name, topic);
        group.offsets.restoreInto(topic);
      }
    }
    return topic;
  }

  /** The partition if it exists. */
  @Nullable GroupPartition open(TopicPartition partition) {
    GroupTopicState topic = open(partition.topic());
    return topic != null && partition.partition() < topic.log.partitionCount()
        ? topic.partition(partition.partition())
        : null;
  }

  /** The partition if its topic still exists. */
  @Nullable GroupPartition open(PartitionId partition) {
    TopicLog log = group.logs.find(partition.topicId());
    GroupPartition groupPartition =
        log == null ? null : open(new TopicPartition(log.name(), partition.partition()));
    return groupPartition != null && groupPartition.id.equals(partition) ? groupPartition : null;
  }

  boolean exists(TopicPartition partition) {
    TopicLog log = logOf(partition.topic());
    return log != null && partition.partition() < log.partitionCount();
  }

  /** Refuses a partition that does not exist, blaming the request's field {@code entry}. */
  void require(TopicPartition partition, String entry) {
    TopicLog log = logOf(partition.topic());
    if (log == null) {
      throw Refusals.topicNotFound(partition.topic()).at(entry + ".topic");
    }
    if (partition.partition() < 0 || partition.partition() >= log.partitionCount()) {
      throw Refusals.partitionNotFound(log.name(), partition.partition(), log.partitionCount())
          .at(entry + ".partition");
    }
  }

  /** The member's assigned partition, or a refusal that blames the field {@code entry}. */
  AssignedPartition held(Member member, TopicPartition partition, String entry) {
    GroupTopicState topic = topics.get(partition.topic());
    AssignedPartition assigned =
        topic == null
            ? null
            : member.assigned.get(new PartitionId(topic.log.id(), partition.partition()));
    if (assigned == null) {
      throw ErrorCode.PARTITION_NOT_ASSIGNED
          .because(
              "The consumer does not hold %s. Name only partitions in its assignment."
                  .formatted(partition))
          .at(entry);
    }
    return assigned;
  }

  Collection<GroupTopicState> all() {
    return topics.values();
  }

  Stream<GroupPartition> partitions() {
    return topics.values().stream().flatMap(topic -> topic.partitions().stream());
  }

  void forgetUnused() {
    topics.values().stream().filter(topic -> topic.uses == 0).forEach(GroupTopicState::releaseAll);
    topics.values().removeIf(topic -> topic.uses == 0);
  }

  /** Brings the group up to date with topics that were created, grown or deleted. */
  void changed(Collection<String> names, long now) {
    boolean rebalance = false;
    for (String name : names) {
      evictIfNoRoom(name, now);
      boolean grown = refresh(name, now);
      for (SubscriptionTopicMatcher shared : group.subscriptions.shared()) {
        if (shared.wants(name)) {
          rebalance |= shared.resolve(name, open(name)) || grown;
        }
      }
      group.subscriptions.manualReaders(name).forEach(group.membership::acquireManual);
    }
    group.offsets.trimMissing(now);
    if (rebalance) {
      group.rebalancer.rebalance(now);
    }
  }

  /**
   * A change that Sluice could not refuse, such as one made directly in Kafka, must not fill the
   * heap.
   */
  private void evictIfNoRoom(String name, long now) {
    GroupTopicState known = known(name);
    TopicLog log = group.logs.find(name);
    if (log != null) {
      int had = known != null && known.log.id().equals(log.id()) ? known.log.partitionCount() : 0;
      if (!group.memory.hasRoomToGrow(group.memory.ofFollowing(name, log.partitionCount() - had))) {
        group.membership.evictReadersOf(name, EvictionReason.OUT_OF_MEMORY, now);
      }
    }
  }

  /** Returns whether the topic that the group knows under this name has grown. */
  private boolean refresh(String name, long now) {
    GroupTopicState known = known(name);
    TopicLog log = group.logs.find(name);
    if (known != null && log != null && log.id().equals(known.log.id())) {
      boolean grown = log.partitionCount() > known.log.partitionCount();
      known.log = log;
      group.offsets.restoreInto(known);
      return grown;
    }
    if (known != null) {
      if (group.logs.isDeleted(known.log.id())) {
        discard(known);
      } else {
        setAside(known, now);
      }
      topics.remove(name);
      known.releaseAll();
    }
    if (log != null && group.offsets.hasMissingIn(log.id())) {
      open(name);
    }
    return false;
  }

  private void discard(GroupTopicState topic) {
    for (Member member : group.members.all()) {
      assignment(member, topic).forEach(group.rebalancer::discard);
      member.lost.removeIf(partition -> partition.topic().equals(topic.log.name()));
      member.lastCommit = null;
    }
    topic.partitions().forEach(groupPartition -> group.offsets.setOffset(groupPartition, null));
  }

  /** Uncommitted deliveries count as lost, since they are made again if the topic comes back. */
  private void setAside(GroupTopicState topic, long now) {
    for (Member member : group.members.all()) {
      assignment(member, topic).forEach(group.rebalancer::release);
      member.lastCommit = null;
    }
    for (GroupPartition partition : topic.partitions()) {
      if (partition.committed != null) {
        group.offsets.setAside(partition.id, partition.committed, now);
      }
    }
  }

  private static List<AssignedPartition> assignment(Member member, GroupTopicState topic) {
    return member.assigned.stream().filter(each -> each.partition.topic == topic).toList();
  }

  private @Nullable TopicLog logOf(String name) {
    GroupTopicState topic = topics.get(name);
    return topic != null ? topic.log : group.logs.find(name);
  }
}
