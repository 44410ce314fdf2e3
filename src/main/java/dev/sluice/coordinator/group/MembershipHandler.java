package dev.sluice.coordinator.group;

import static java.util.Objects.requireNonNull;

import dev.sluice.engine.ConsumerOptions.Assignor;
import dev.sluice.engine.ConsumerOptions.Behavior;
import dev.sluice.engine.Subscription;
import dev.sluice.engine.TopicPartition;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Joining, changing one's interest, leaving and being evicted. */
final class MembershipHandler {
  private final GroupContext parts;
  private final GroupSubscriptions interests;
  private final Rebalancer rebalancer;
  private final PartitionHandover handover;

  MembershipHandler(GroupContext parts) {
    this.parts = parts;
    interests = parts.subscriptions;
    rebalancer = parts.rebalancer;
    handover = parts.handover;
  }

  void join(Member member, Subscription interest, long now) {
    Member namesake = parts.members.named(member.options.name());
    if (namesake != null && member.options.has(Behavior.ADDRESSED_BY_NAME)) {
      throw GroupRefusals.nameTaken();
    }
    interests.check(member.options, interest, namesake);
    if (namesake == null) {
      parts.members.add(member);
      adopt(member, interest, now);
    } else {
      replace(namesake, member, interest, now);
    }
    forgetEarlierTopics(member);
  }

  void change(Member member, Subscription interest, long now) {
    boolean mixed =
        member.shared != null
            ? interest instanceof Subscription.Manual
            : member.subscription instanceof Subscription.Manual
                && SharedSubscription.isShared(interest);
    if (mixed) {
      throw GroupRefusals.mixedOnConsumer();
    }
    interests.check(member.options, interest, member);
    adopt(member, interest, now);
    forgetEarlierTopics(member);
  }

  void leave(Member member, long now) {
    boolean subscribed = member.shared != null;
    boolean spare = subscribed && rebalancer.isSpare(member);
    end(member, null);
    if (subscribed) {
      rebalance(spare, now);
    }
    parts.topics.forgetUnused();
  }

  /** Evicts all members that are overdue in one rebalance, then ends handovers that are. */
  void expire(long now) {
    var polling = new ArrayList<Member>();
    boolean subscribersLeft = false;
    boolean onlySpares = true;
    for (Member member; (member = parts.deadlines.takeOverdue(now)) != null; ) {
      if (member.poll != null) {
        polling.add(member);
        continue;
      }
      if (member.shared != null) {
        subscribersLeft = true;
        onlySpares &= rebalancer.isSpare(member);
      }
      end(member, MemberDeadlines.reason(member));
    }
    if (subscribersLeft) {
      rebalance(onlySpares, now);
    }
    for (Member member : polling) {
      handover.moveFinishedOrOverdue(member, now);
      parts.deadlines.review(member);
    }
    parts.topics.forgetUnused();
  }

  /** Evicts all who would read a topic. */
  void evictReadersOf(String topic, EvictionReason eviction, long now) {
    List<Member> subscribers =
        interests.subscribers().stream()
            .filter(member -> requireNonNull(member.shared).wants(topic))
            .toList();
    List.copyOf(interests.manualReaders(topic)).forEach(member -> end(member, eviction));
    subscribers.forEach(member -> end(member, eviction));
    if (!subscribers.isEmpty()) {
      rebalancer.rebalance(now);
    }
    parts.topics.forgetUnused();
  }

  /** Gives a member the partitions that it named by hand, as far as they exist. */
  void acquireManual(Member member) {
    for (TopicPartition partition : GroupSubscriptions.manualPartitions(member.subscription)) {
      GroupPartition slot = parts.topics.open(partition);
      if (slot != null && member.assigned.get(slot.id) == null) {
        handover.acquire(member, slot, null);
      }
    }
  }

  /** A group's only reader decides what it reads. While there are others, topics are only added. */
  private void forgetEarlierTopics(Member member) {
    if (interests.isOnlyReader(member)) {
      parts.readTopics.replace(
          member.assigned.stream().map(holding -> holding.partition.id.topicId()).toList());
    }
  }

  private void adopt(Member member, Subscription interest, long now) {
    SharedSubscription before = member.shared;
    long since = parts.logs.sequence();
    SharedSubscription after = interests.open(interest, since);
    if (before == null && after != null) {
      chooseAssignor(member, null);
      member.rank = rebalancer.generation + 1;
      member.lastPollAt = now;
    }
    Set<TopicPartition> byHand = new HashSet<>(GroupSubscriptions.manualPartitions(interest));
    for (AssignedPartition holding : List.copyOf(member.assigned)) {
      TopicPartition partition = holding.partition.name;
      if (after == null ? !byHand.contains(partition) : !after.wants(partition.topic())) {
        handover.release(holding);
      }
    }
    interests.withdraw(member);
    enter(member, interest, after, since);
    if (before != after) {
      member.share = 0;
      rebalance(before == null && rebalancer.isSpare(member), now);
    }
    parts.effects.wake(member);
    parts.topics.forgetUnused();
  }

  /** The newcomer steps into its namesake's place, so that nothing moves among the others. */
  private void replace(Member old, Member member, Subscription interest, long now) {
    SharedSubscription before = old.shared;
    long since = parts.logs.sequence();
    SharedSubscription after = interests.open(interest, since);
    Assignor assignor = interests.assignor;
    Map<GroupPartition, Member> heirs = new LinkedHashMap<>();
    for (GroupPartition slot : parts.topics.partitions().toList()) {
      if (slot.target == old && after != null && after.wants(slot.name.topic())) {
        heirs.put(slot, member);
      } else if (slot.target != null && slot.target != old && old.assigned.get(slot.id) != null) {
        heirs.put(slot, slot.target);
      }
    }
    if (after != null) {
      chooseAssignor(member, old);
      member.rank = before != null ? old.rank : rebalancer.generation + 1;
      member.share = old.share;
    }
    end(old, EvictionReason.REPLACED);
    parts.members.add(member);
    enter(member, interest, after, since);
    heirs.forEach((slot, heir) -> handover.direct(slot, heir, now));
    if (before != after || assignor != interests.assignor) {
      rebalancer.rebalance(now);
    }
    parts.topics.forgetUnused();
  }

  private void chooseAssignor(Member member, @Nullable Member leaving) {
    if (!interests.hasSubscriberBesides(leaving)) {
      Assignor named = member.options.assignor();
      if (named != null) {
        interests.assignor = named;
      } else if (leaving == null || leaving.shared == null) {
        interests.assignor = Assignor.STICKY;
      }
    }
  }

  private void enter(
      Member member, Subscription interest, @Nullable SharedSubscription opened, long since) {
    interests.enter(member, interest, opened, since);
    parts.effects.add(new GroupEffect.SaveConsumer(member.definition()));
    parts.deadlines.review(member);
    acquireManual(member);
  }

  private void rebalance(boolean nothingMoves, long now) {
    rebalancer.raiseGeneration();
    if (!nothingMoves) {
      rebalancer.reassign(now);
    }
  }

  private void end(Member member, @Nullable EvictionReason eviction) {
    List.copyOf(member.assigned).forEach(handover::release);
    interests.withdraw(member);
    parts.members.remove(member);
    parts.deadlines.remove(member);
    member.poll = null;
    member.endedWith =
        eviction == null ? GroupRefusals.consumerNotFound(member.id) : eviction.refusal();
    parts.effects.leaveAssignmentUnsaved(member);
    parts.effects.add(new GroupEffect.EndConsumer(member.id, eviction));
  }
}
