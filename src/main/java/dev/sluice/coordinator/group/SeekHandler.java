package dev.sluice.coordinator.group;

import dev.sluice.coordinator.machine.PartitionId;
import dev.sluice.engine.ConsumerOptions.Behavior;
import dev.sluice.engine.Consumers.ConsumerInfo;
import dev.sluice.engine.Consumers.Seek;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.TopicPartition;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Moves a consumer's positions. A seek is checked in full before any of it happens. */
public final class SeekHandler {
  private final ConsumerGroup group;

  SeekHandler(ConsumerGroup group) {
    this.group = group;
  }

  /** The partitions in which the caller must look up a {@link Seek.ToSpec} before the seek. */
  public List<PartitionId> partitionsToLookUp(
      String id, List<TopicPartition> partitions, long now) {
    return select(group.heardFrom(id, now), partitions).stream()
        .map(each -> each.partition.id)
        .toList();
  }

  /**
   * Checks the cursor as a poll would, if there is one, and then moves the positions.
   *
   * @param found what was looked up. A partition that was gained since then stays where it is
   */
  public ConsumerInfo seek(
      String id, @Nullable String cursor, Seek seek, Map<PartitionId, Long> found, long now) {
    Member member = group.heardFrom(id, now);
    if (cursor != null && !member.tryAcknowledge(cursor)) {
      member.stepBackTo(cursor);
      endPoll(member, now);
    }
    var targets = new LinkedHashMap<AssignedPartition, @Nullable Long>();
    boolean everyPartition = false;
    if (seek instanceof Seek.ToOffsets to) {
      targets.putAll(check(member, to.offsets()));
    } else if (seek instanceof Seek.ToCommitted to) {
      select(member, to.partitions()).forEach(assigned -> targets.put(assigned, null));
      member.requireGroup();
      everyPartition = to.partitions().isEmpty();
    } else if (seek instanceof Seek.ToSpec to) {
      select(member, to.partitions())
          .forEach(assigned -> targets.put(assigned, found.get(assigned.partition.id)));
      targets.values().removeIf(Objects::isNull);
      everyPartition = to.partitions().isEmpty();
    }
    // Otherwise the seek's new cursor would acknowledge a delivery in the partitions that stay.
    // With implicit acknowledgement, one that was sent can be redelivered until the next poll.
    if (!member.options.has(Behavior.IMPLICIT_ACKNOWLEDGEMENT) || member.unsent) {
      member.dropUnacknowledged();
    }
    targets.forEach(group.offsets::setSeek);
    targets.keySet().forEach(member::startOver);
    if (everyPartition) {
      member.lost.clear();
    }
    member.cursors.startOver();
    endPoll(member, now);
    group.rebalancer.moveFinished(member);
    return group.views.consumer(member);
  }

  /** The assigned partitions that a request names. An empty list means all. */
  private List<AssignedPartition> select(Member member, List<TopicPartition> partitions) {
    member.requireSubscription();
    if (partitions.isEmpty()) {
      return List.copyOf(member.assigned);
    }
    Set<TopicPartition> awaited = awaitedBy(member);
    return IntStream.range(0, partitions.size())
        .filter(i -> !awaited.contains(partitions.get(i)))
        .mapToObj(i -> group.topics.held(member, partitions.get(i), "partitions[" + i + "]"))
        .toList();
  }

  private Map<AssignedPartition, Long> check(Member member, List<PartitionOffset> offsets) {
    member.requireSubscription();
    var targets = new LinkedHashMap<AssignedPartition, Long>();
    Set<TopicPartition> awaited = awaitedBy(member);
    for (int i = 0; i < offsets.size(); i++) {
      String entry = "offsets[" + i + "]";
      PartitionOffset target = offsets.get(i);
      if (!awaited.contains(target.partition())) {
        AssignedPartition assigned = group.topics.held(member, target.partition(), entry);
        assigned.partition.requireInRange(target.offset(), entry + ".offset");
        targets.put(assigned, target.offset());
      } else if (target.offset() != 0) {
        throw Refusals.offsetOutOfRange(target.partition(), target.offset(), 0, 0)
            .at(entry + ".offset");
      }
    }
    return targets;
  }

  /** Assigned partitions that do not exist yet. They count as empty, so a seek moves nothing. */
  private Set<TopicPartition> awaitedBy(Member member) {
    return member.subscription.partitions().stream()
        .filter(
            partition ->
                member.options.has(Behavior.ASSIGN_MISSING) && !group.topics.exists(partition))
        .collect(Collectors.toSet());
  }

  private void endPoll(Member member, long now) {
    group.effects.wake(member);
    group.polls.end(member, now);
  }
}
