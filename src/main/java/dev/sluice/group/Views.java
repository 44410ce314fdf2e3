package dev.sluice.group;

import dev.sluice.engine.ConsumerOptions;
import dev.sluice.engine.ConsumerOptions.Assignor;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.Consumers.Position;
import dev.sluice.engine.Groups;
import dev.sluice.engine.Groups.Progress;
import dev.sluice.engine.Groups.State;
import dev.sluice.engine.Lag;
import dev.sluice.engine.TopicPartition;
import dev.sluice.group.Logs.TopicLog;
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
final class Views {
  private final Parts parts;

  Views(Parts parts) {
    this.parts = parts;
  }

  static List<Position> positions(Member member) {
    return member.holdings.stream()
        .map(h -> new Position(h.slot.name, member.unplaced.contains(h) ? null : h.delivered))
        .sorted(Comparator.comparing(Position::partition))
        .toList();
  }

  static List<TopicPartition> revoking(Member member) {
    return member.revoking.isEmpty() ? List.of() : names(member.revoking);
  }

  static ConsumerOptions with(ConsumerOptions o, @Nullable String group, @Nullable Assignor a) {
    return new ConsumerOptions(
        group,
        o.name(),
        o.autoOffsetReset(),
        o.autoCommit(),
        o.autoCommitIntervalMs(),
        o.sessionTimeoutMs(),
        o.maxPollIntervalMs(),
        o.handoverTimeoutMs(),
        a,
        o.keyFormat(),
        o.valueFormat(),
        o.instance());
  }

  /** Only a poll shows a cursor that acknowledges. An instance's is for the server's own use. */
  Consumers.View consumer(Member member) {
    ConsumerOptions options = member.options;
    Assignor assignor =
        member.subscription != null
            ? parts.interests.assignor
            : Objects.requireNonNullElse(options.assignor(), Assignor.STICKY);
    return new Consumers.View(
        member.id,
        member.isInstance() ? member.cursors.newest() : member.cursors.acknowledged(),
        parts.rebalancer.generation,
        positions(member),
        with(options, options.group(), assignor),
        member.interest);
  }

  State state() {
    if (parts.roster.all().isEmpty()) {
      return State.EMPTY;
    }
    return parts.handover.isUnderWay() ? State.REBALANCING : State.STABLE;
  }

  Groups.Summary summary(String name) {
    boolean hasCommits = parts.topics.all().stream().anyMatch(topic -> topic.commits > 0);
    List<UUID> topics = parts.readTopics.stored();
    var reading = topics == null ? null : new Groups.Reading(topics, hasCommits);
    return new Groups.Summary(name, state(), parts.roster.all().size(), reading);
  }

  Groups.Description group(String name) {
    var members = new ArrayList<Groups.Member>();
    var owners = new HashMap<Slot, String>();
    for (Member member : parts.roster.all()) {
      members.add(new Groups.Member(member.id, member.options.name(), names(member.holdings)));
      member.holdings.forEach(holding -> owners.putIfAbsent(holding.slot, member.id));
    }
    members.sort(Comparator.comparing(m -> Objects.requireNonNullElse(m.name(), m.id())));
    var offsets = new ArrayList<Progress>();
    for (GroupTopic topic : topicsWithLag()) {
      for (int partition = 0; partition < topic.log.partitionCount(); partition++) {
        Slot slot = topic.existingSlot(partition);
        Commit commit = slot == null ? null : slot.committed;
        offsets.add(progress(topic.log, partition, commit, owners.get(slot)));
      }
    }
    Long lag =
        offsets.isEmpty() && parts.readTopics.stored() == null
            ? null
            : Lag.total(offsets.stream().map(Progress::lag));
    return new Groups.Description(
        name,
        state(),
        parts.rebalancer.generation,
        lag,
        members,
        offsets,
        !parts.dormant.isEmpty());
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

  private static Progress progress(
      TopicLog log, int partition, @Nullable Commit commit, @Nullable String owner) {
    Long offset = commit == null ? null : commit.offset();
    long end = log.highWatermark(partition);
    return new Progress(
        new TopicPartition(log.name(), partition),
        offset,
        commit == null ? null : commit.metadata(),
        end,
        Lag.of(offset, log.logStartOffset(partition), end),
        owner);
  }

  private static List<TopicPartition> names(Collection<Holding> holdings) {
    return holdings.stream().map(holding -> holding.slot.name).sorted().toList();
  }
}
