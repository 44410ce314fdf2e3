package dev.sluice.coordinator.group;

import dev.sluice.coordinator.machine.TopicLookup.TopicLog;
import dev.sluice.engine.ConsumerLag;
import dev.sluice.engine.ConsumerOptions;
import dev.sluice.engine.ConsumerOptions.Assignor;
import dev.sluice.engine.ConsumerOptions.Behavior;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.Consumers.Position;
import dev.sluice.engine.Groups;
import dev.sluice.engine.Groups.GroupPhase;
import dev.sluice.engine.Groups.PartitionProgress;
import dev.sluice.engine.TopicPartition;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** How consumers and groups appear in answers. Partitions are always sorted. */
final class GroupDescriber {
  private final GroupContext parts;

  GroupDescriber(GroupContext parts) {
    this.parts = parts;
  }

  static List<Position> positions(Member member) {
    return member.assigned.stream()
        .map(
            h ->
                new Position(
                    h.partition.name, member.unpositioned.contains(h) ? null : h.delivered))
        .sorted(Comparator.comparing(Position::partition))
        .toList();
  }

  static List<TopicPartition> revoking(Member member) {
    return member.revoking.isEmpty() ? List.of() : names(member.revoking);
  }

  /** Its cursor acknowledges nothing, unless the member acknowledges implicitly anyway. */
  Consumers.ConsumerInfo consumer(Member member) {
    ConsumerOptions options = member.options;
    Assignor assignor =
        member.shared != null
            ? parts.subscriptions.assignor
            : Objects.requireNonNullElse(options.assignor(), Assignor.STICKY);
    return new Consumers.ConsumerInfo(
        member.id,
        member.options.has(Behavior.IMPLICIT_ACKNOWLEDGEMENT)
            ? member.cursors.newest()
            : member.cursors.acknowledged(),
        parts.rebalancer.generation,
        positions(member),
        options.inGroup(options.group(), assignor),
        member.subscription);
  }

  GroupPhase state() {
    if (parts.members.all().isEmpty()) {
      return GroupPhase.EMPTY;
    }
    return parts.handover.isUnderWay() ? GroupPhase.REBALANCING : GroupPhase.STABLE;
  }

  Groups.GroupListing summary(String name) {
    boolean hasCommits = parts.topics.all().stream().anyMatch(topic -> topic.commits > 0);
    List<UUID> topics = parts.readTopics.stored();
    var reading = topics == null ? null : new Groups.ConsumedTopics(topics, hasCommits);
    return new Groups.GroupListing(name, state(), parts.members.all().size(), reading);
  }

  Groups.GroupDescription group(String name) {
    var members = new ArrayList<Groups.MemberDescription>();
    var owners = new HashMap<GroupPartition, String>();
    for (Member member : parts.members.all()) {
      members.add(
          new Groups.MemberDescription(member.id, member.options.name(), names(member.assigned)));
      member.assigned.forEach(holding -> owners.putIfAbsent(holding.partition, member.id));
    }
    members.sort(Comparator.comparing(m -> Objects.requireNonNullElse(m.name(), m.id())));
    var offsets = new ArrayList<PartitionProgress>();
    for (GroupTopic topic : topicsWithLag()) {
      for (int partition = 0; partition < topic.log.partitionCount(); partition++) {
        GroupPartition slot = topic.existingPartition(partition);
        OffsetAndNote commit = slot == null ? null : slot.committed;
        offsets.add(progress(topic.log, partition, commit, owners.get(slot)));
      }
    }
    Long lag =
        offsets.isEmpty() && parts.readTopics.stored() == null
            ? null
            : ConsumerLag.total(offsets.stream().map(PartitionProgress::lag));
    return new Groups.GroupDescription(
        name,
        state(),
        parts.rebalancer.generation,
        lag,
        members,
        offsets,
        !parts.missingOffsets.isEmpty());
  }

  /** The topics that the group reads, last read or has commits in, sorted by name. */
  private Collection<GroupTopic> topicsWithLag() {
    var topics = new TreeMap<String, GroupTopic>();
    for (UUID id : Objects.requireNonNullElse(parts.readTopics.stored(), List.<UUID>of())) {
      TopicLog log = parts.logs.find(id);
      if (log != null) {
        topics.put(log.name(), new GroupTopic(log, parts.memory));
      }
    }
    parts.topics.all().stream()
        .filter(topic -> topic.uses > 0)
        .forEach(topic -> topics.put(topic.log.name(), topic));
    return topics.values();
  }

  private static PartitionProgress progress(
      TopicLog log, int partition, @Nullable OffsetAndNote commit, @Nullable String owner) {
    Long offset = commit == null ? null : commit.offset();
    long end = log.highWatermark(partition);
    return new PartitionProgress(
        new TopicPartition(log.name(), partition),
        offset,
        commit == null ? null : commit.metadata(),
        end,
        ConsumerLag.of(offset, log.logStartOffset(partition), end),
        owner);
  }

  private static List<TopicPartition> names(Collection<AssignedPartition> holdings) {
    return holdings.stream().map(holding -> holding.partition.name).sorted().toList();
  }
}
