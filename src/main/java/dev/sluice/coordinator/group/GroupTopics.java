package dev.sluice.coordinator.group;

import dev.sluice.coordinator.machine.PartitionId;
import dev.sluice.coordinator.machine.TopicLookup.TopicLog;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.TopicPartition;
import java.util.Collection;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The topics that a group uses, by name. An entry changes only when the group is told of the
 * change, so the group never sees two topics under one name.
 */
final class GroupTopics {
  private final GroupContext state;
  private final Map<String, GroupTopic> topics = new TreeMap<>();

  GroupTopics(GroupContext state) {
    this.state = state;
  }

  /** The topic if the group uses it. */
  @Nullable GroupTopic known(String name) {
    return topics.get(name);
  }

  /** The topic if it exists. */
  @Nullable GroupTopic open(String name) {
    GroupTopic topic = topics.get(name);
    if (topic == null) {
      TopicLog log = state.logs.find(name);
      if (log != null) {
        topic = new GroupTopic(log, state.memory);
        topic.charge(GroupMemory.TOPIC_BYTES);
        topics.put(name, topic);
        state.missingOffsets.restoreInto(topic);
      }
    }
    return topic;
  }

  /** The partition if it exists. */
  @Nullable GroupPartition open(TopicPartition partition) {
    GroupTopic topic = open(partition.topic());
    return topic != null && partition.partition() < topic.log.partitionCount()
        ? topic.partition(partition.partition())
        : null;
  }

  /** The partition if its topic still exists. */
  @Nullable GroupPartition open(PartitionId partition) {
    TopicLog log = state.logs.find(partition.topicId());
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
    GroupTopic topic = topics.get(partition.topic());
    AssignedPartition assigned =
        topic == null
            ? null
            : member.assigned.get(new PartitionId(topic.log.id(), partition.partition()));
    if (assigned == null) {
      throw GroupRefusals.notAssigned(partition).at(entry);
    }
    return assigned;
  }

  Collection<GroupTopic> all() {
    return topics.values();
  }

  Stream<GroupPartition> partitions() {
    return topics.values().stream().flatMap(topic -> topic.partitions().stream());
  }

  void forget(String name) {
    GroupTopic topic = topics.remove(name);
    if (topic != null) {
      topic.releaseAll();
    }
  }

  void forgetUnused() {
    topics.values().stream().filter(topic -> topic.uses == 0).forEach(GroupTopic::releaseAll);
    topics.values().removeIf(topic -> topic.uses == 0);
  }

  private @Nullable TopicLog logOf(String name) {
    GroupTopic topic = topics.get(name);
    return topic != null ? topic.log : state.logs.find(name);
  }
}
