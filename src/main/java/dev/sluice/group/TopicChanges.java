package dev.sluice.group;

import dev.sluice.group.Logs.TopicLog;
import java.util.Collection;

/** Brings a group up to date with topics that were created, grown or deleted. */
final class TopicChanges {
  private final Parts parts;
  private final Membership membership;

  TopicChanges(Parts parts, Membership membership) {
    this.parts = parts;
    this.membership = membership;
  }

  void apply(Collection<String> names, long now) {
    boolean rebalance = false;
    for (String name : names) {
      boolean grown = refresh(name);
      for (Subscription subscription : parts.interests.subscriptions()) {
        if (subscription.wants(name)) {
          rebalance |= subscription.resolve(name, parts.topics.open(name)) || grown;
        }
      }
      parts.interests.takers(name).forEach(membership::takeByHand);
    }
    if (rebalance) {
      parts.rebalancer.rebalance(now);
    }
  }

  /** Returns whether the topic that the group knows under this name has grown. */
  private boolean refresh(String name) {
    GroupTopic known = parts.topics.known(name);
    if (known == null) {
      return false;
    }
    TopicLog log = parts.logs.find(name);
    if (log == null || !log.id().equals(known.log.id())) {
      discard(name, known);
      return false;
    }
    boolean grown = log.partitionCount() > known.log.partitionCount();
    known.log = log;
    return grown;
  }

  private void discard(String name, GroupTopic topic) {
    for (Member member : parts.roster.all()) {
      member.holdings.values().stream()
          .filter(holding -> holding.slot.topic == topic)
          .toList()
          .forEach(parts.handover::discard);
      member.lost.removeIf(partition -> partition.topic().equals(name));
      member.receipt = null;
    }
    topic.slots().forEach(slot -> parts.ledger.setOffset(slot, null));
    parts.topics.forget(name);
  }
}
