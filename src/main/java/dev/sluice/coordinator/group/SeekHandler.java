package dev.sluice.coordinator.group;

import dev.sluice.coordinator.machine.PartitionId;
import dev.sluice.engine.ConsumerOptions.Behavior;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.TopicPartition;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Moves a consumer's positions. A seek is checked in full before any of it happens. */
final class SeekHandler {
  private final GroupContext state;
  private final PollHandler polling;

  SeekHandler(GroupContext state, PollHandler polling) {
    this.state = state;
    this.polling = polling;
  }

  /** The assigned partitions that a request names. An empty list means all. */
  List<AssignedPartition> select(Member member, List<TopicPartition> partitions) {
    member.requireSubscription();
    if (partitions.isEmpty()) {
      return List.copyOf(member.assigned);
    }
    Set<TopicPartition> awaited = awaitedBy(member);
    return IntStream.range(0, partitions.size())
        .filter(i -> !awaited.contains(partitions.get(i)))
        .mapToObj(i -> state.topics.held(member, partitions.get(i), "partitions[" + i + "]"))
        .toList();
  }

  /** Checks the seek's cursor as a poll would, if it has one. */
  void dropUnreceived(Member member, @Nullable String cursor, long now) {
    if (cursor != null && !member.tryAcknowledge(cursor)) {
      member.stepBackTo(cursor);
      state.effects.wake(member);
      polling.end(member, now);
    }
  }

  void toOffsets(Member member, List<PartitionOffset> offsets, long now) {
    member.requireSubscription();
    var targets = new LinkedHashMap<AssignedPartition, Long>();
    Set<TopicPartition> awaited = awaitedBy(member);
    for (int i = 0; i < offsets.size(); i++) {
      String entry = "offsets[" + i + "]";
      PartitionOffset target = offsets.get(i);
      if (!awaited.contains(target.partition())) {
        AssignedPartition assigned = state.topics.held(member, target.partition(), entry);
        assigned.partition.requireInRange(target.offset(), entry + ".offset");
        targets.put(assigned, target.offset());
      } else if (target.offset() != 0) {
        throw Refusals.offsetOutOfRange(target.partition(), target.offset(), 0, 0)
            .at(entry + ".offset");
      }
    }
    dropUnacknowledged(member);
    targets.forEach(this::move);
    finish(member, false, now);
  }

  void toFound(
      Member member, List<TopicPartition> partitions, Map<PartitionId, Long> found, long now) {
    List<AssignedPartition> assignment = select(member, partitions);
    dropUnacknowledged(member);
    for (AssignedPartition assigned : assignment) {
      Long offset = found.get(assigned.partition.id);
      if (offset != null) {
        move(assigned, offset);
      }
    }
    finish(member, partitions.isEmpty(), now);
  }

  void toCommitted(Member member, List<TopicPartition> partitions, long now) {
    List<AssignedPartition> assignment = select(member, partitions);
    member.requireGroup();
    dropUnacknowledged(member);
    assignment.forEach(assigned -> move(assigned, null));
    finish(member, partitions.isEmpty(), now);
  }

  /**
   * Otherwise the seek's new cursor would acknowledge a delivery in the partitions that stay. With
   * implicit acknowledgement, a delivery that was sent waits for the next poll, and can be
   * redelivered until then.
   */
  private static void dropUnacknowledged(Member member) {
    if (!member.options.has(Behavior.IMPLICIT_ACKNOWLEDGEMENT) || member.unsent) {
      member.dropUnacknowledged();
    }
  }

  /** Assigned partitions that do not exist yet. They count as empty, so a seek moves nothing. */
  private Set<TopicPartition> awaitedBy(Member member) {
    return GroupSubscriptions.manualPartitions(member.subscription).stream()
        .filter(
            partition ->
                member.options.has(Behavior.ASSIGN_MISSING) && !state.topics.exists(partition))
        .collect(Collectors.toSet());
  }

  private void move(AssignedPartition assigned, @Nullable Long offset) {
    state.offsets.setSeek(assigned, offset);
    assigned.member.startOver(assigned);
  }

  private void finish(Member member, boolean droppedAllWork, long now) {
    if (droppedAllWork) {
      member.lost.clear();
    }
    member.cursors.startOver();
    state.effects.wake(member);
    polling.end(member, now);
    state.handover.moveFinished(member);
  }
}
