package dev.sluice.coordinator.group;

import dev.sluice.coordinator.machine.TopicLookup.TopicLog;
import java.util.Collection;
import java.util.List;

/** Brings a group up to date with topics that were created, grown or deleted. */
final class TopicChangeHandler {
  private final GroupContext parts;
  private final MembershipHandler membership;

  TopicChangeHandler(GroupContext parts, MembershipHandler membership) {
    this.parts = parts;
    this.membership = membership;
  }

  void apply(Collection<String> names, long now) {
    boolean rebalance = false;
    for (String name : names) {
      evictIfNoRoom(name, now);
      boolean grown = refresh(name, now);
      for (SharedSubscription subscription : parts.subscriptions.subscriptions()) {
        if (subscription.wants(name)) {
          rebalance |= subscription.resolve(name, parts.topics.open(name)) || grown;
        }
      }
      parts.subscriptions.manualReaders(name).forEach(membership::acquireManual);
    }
    parts.missingOffsets.trim(now);
    if (rebalance) {
      parts.rebalancer.rebalance(now);
    }
  }

  /** A change that nobody could refuse, as one made directly in Kafka, must not fill the heap. */
  private void evictIfNoRoom(String name, long now) {
    GroupTopic known = parts.topics.known(name);
    TopicLog log = parts.logs.find(name);
    if (log != null) {
      int had = known != null && known.log.id().equals(log.id()) ? known.log.partitionCount() : 0;
      if (!parts.memory.hasRoomToGrow(
          new MemoryEstimator(parts).ofFollowing(name, log.partitionCount() - had))) {
        membership.evictReadersOf(name, EvictionReason.OUT_OF_MEMORY, now);
      }
    }
  }

  /** Returns whether the topic that the group knows under this name has grown. */
  private boolean refresh(String name, long now) {
    GroupTopic known = parts.topics.known(name);
    TopicLog log = parts.logs.find(name);
    if (known != null && log != null && log.id().equals(known.log.id())) {
      boolean grown = log.partitionCount() > known.log.partitionCount();
      known.log = log;
      parts.missingOffsets.restoreInto(known);
      return grown;
    }
    if (known != null) {
      if (parts.logs.isDeleted(known.log.id())) {
        discard(known);
      } else {
        setAside(known, now);
      }
      parts.topics.forget(name);
    }
    if (log != null && parts.missingOffsets.hasAnyIn(log.id())) {
      parts.topics.open(name);
    }
    return false;
  }

  private void discard(GroupTopic topic) {
    for (Member member : parts.members.all()) {
      holdings(member, topic).forEach(parts.handover::discard);
      member.lost.removeIf(partition -> partition.topic().equals(topic.log.name()));
      member.lastCommit = null;
    }
    topic.partitions().forEach(slot -> parts.offsets.setOffset(slot, null));
  }

  /** Uncommitted deliveries count as lost, since they are made again if the topic comes back. */
  private void setAside(GroupTopic topic, long now) {
    for (Member member : parts.members.all()) {
      holdings(member, topic).forEach(parts.handover::release);
      member.lastCommit = null;
    }
    for (GroupPartition slot : topic.partitions()) {
      if (slot.committed != null) {
        parts.missingOffsets.keep(slot.id, slot.committed, now);
      }
    }
  }

  private static List<AssignedPartition> holdings(Member member, GroupTopic topic) {
    return member.assigned.stream().filter(each -> each.partition.topic == topic).toList();
  }
}
