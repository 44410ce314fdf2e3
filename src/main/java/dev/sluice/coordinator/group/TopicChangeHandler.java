package dev.sluice.coordinator.group;

import dev.sluice.coordinator.machine.TopicLookup.TopicLog;
import java.util.Collection;
import java.util.List;

/** Brings a group up to date with topics that were created, grown or deleted. */
final class TopicChangeHandler {
  private final GroupContext state;
  private final MembershipHandler membership;

  TopicChangeHandler(GroupContext state, MembershipHandler membership) {
    this.state = state;
    this.membership = membership;
  }

  void apply(Collection<String> names, long now) {
    boolean rebalance = false;
    for (String name : names) {
      evictIfNoRoom(name, now);
      boolean grown = refresh(name, now);
      for (SharedSubscription shared : state.subscriptions.shared()) {
        if (shared.wants(name)) {
          rebalance |= shared.resolve(name, state.topics.open(name)) || grown;
        }
      }
      state.subscriptions.manualReaders(name).forEach(membership::acquireManual);
    }
    state.missingOffsets.trim(now);
    if (rebalance) {
      state.rebalancer.rebalance(now);
    }
  }

  /**
   * A change that Sluice could not refuse, such as one made directly in Kafka, must not fill the
   * heap.
   */
  private void evictIfNoRoom(String name, long now) {
    GroupTopic known = state.topics.known(name);
    TopicLog log = state.logs.find(name);
    if (log != null) {
      int had = known != null && known.log.id().equals(log.id()) ? known.log.partitionCount() : 0;
      if (!state.memory.hasRoomToGrow(
          state.estimator.ofFollowing(name, log.partitionCount() - had))) {
        membership.evictReadersOf(name, EvictionReason.OUT_OF_MEMORY, now);
      }
    }
  }

  /** Returns whether the topic that the group knows under this name has grown. */
  private boolean refresh(String name, long now) {
    GroupTopic known = state.topics.known(name);
    TopicLog log = state.logs.find(name);
    if (known != null && log != null && log.id().equals(known.log.id())) {
      boolean grown = log.partitionCount() > known.log.partitionCount();
      known.log = log;
      state.missingOffsets.restoreInto(known);
      return grown;
    }
    if (known != null) {
      if (state.logs.isDeleted(known.log.id())) {
        discard(known);
      } else {
        setAside(known, now);
      }
      state.topics.forget(name);
    }
    if (log != null && state.missingOffsets.hasAnyIn(log.id())) {
      state.topics.open(name);
    }
    return false;
  }

  private void discard(GroupTopic topic) {
    for (Member member : state.members.all()) {
      assignment(member, topic).forEach(state.handover::discard);
      member.lost.removeIf(partition -> partition.topic().equals(topic.log.name()));
      member.lastCommit = null;
    }
    topic.partitions().forEach(groupPartition -> state.offsets.setOffset(groupPartition, null));
  }

  /** Uncommitted deliveries count as lost, since they are made again if the topic comes back. */
  private void setAside(GroupTopic topic, long now) {
    for (Member member : state.members.all()) {
      assignment(member, topic).forEach(state.handover::release);
      member.lastCommit = null;
    }
    for (GroupPartition partition : topic.partitions()) {
      if (partition.committed != null) {
        state.missingOffsets.keep(partition.id, partition.committed, now);
      }
    }
  }

  private static List<AssignedPartition> assignment(Member member, GroupTopic topic) {
    return member.assigned.stream().filter(each -> each.partition.topic == topic).toList();
  }
}
