package dev.sluice.coordinator.group;

import static java.util.Objects.requireNonNull;

import dev.sluice.engine.ConsumerOptions.Assignor;
import dev.sluice.engine.ConsumerOptions.Behavior;
import dev.sluice.engine.Subscription;
import dev.sluice.engine.TopicPartition;
import dev.sluice.memory.StateMemory;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Handles members that join, change their subscription, leave or are evicted. */
final class MembershipHandler {
  private final GroupContext state;
  private final GroupSubscriptions subscriptions;
  private final Rebalancer rebalancer;
  private final PartitionHandover handover;

  MembershipHandler(GroupContext state) {
    this.state = state;
    subscriptions = state.subscriptions;
    rebalancer = state.rebalancer;
    handover = state.handover;
  }

  void join(Member member, Subscription subscription, long now) {
    StateMemory.Reservation room =
        state.memory.reserve(state.estimator.ofJoining(member, subscription), "this consumer");
    try (room) {
      Member sameName = state.members.named(member.options.name());
      if (sameName != null && member.options.has(Behavior.ADDRESSED_BY_NAME)) {
        throw GroupRefusals.nameTaken();
      }
      subscriptions.check(member.options, subscription, sameName);
      if (sameName == null) {
        state.members.add(member);
        adopt(member, subscription, now);
      } else {
        replace(sameName, member, subscription, now);
      }
      forgetEarlierTopics(member);
    }
    state.store();
  }

  void change(Member member, Subscription subscription, long now) {
    StateMemory.Reservation room =
        state.memory.reserve(
            state.estimator.ofChanging(member, subscription), "this subscription or assignment");
    try (room) {
      boolean mixed =
          member.shared != null
              ? subscription instanceof Subscription.Manual
              : member.subscription instanceof Subscription.Manual
                  && SharedSubscription.isShared(subscription);
      if (mixed) {
        throw GroupRefusals.mixedOnConsumer();
      }
      subscriptions.check(member.options, subscription, member);
      adopt(member, subscription, now);
      forgetEarlierTopics(member);
    }
  }

  void leave(Member member, long now) {
    boolean subscribed = member.shared != null;
    boolean spare = subscribed && rebalancer.isSpare(member);
    end(member, null);
    if (subscribed) {
      rebalance(spare, now);
    }
    state.topics.forgetUnused();
  }

  /** Evicts all members that are overdue in one rebalance, then ends handovers that are. */
  void expire(long now) {
    var polling = new ArrayList<Member>();
    boolean subscribersLeft = false;
    boolean onlySpares = true;
    for (Member member; (member = state.deadlines.takeOverdue(now)) != null; ) {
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
      state.deadlines.review(member);
    }
    state.topics.forgetUnused();
  }

  /** Evicts all who would read a topic. */
  void evictReadersOf(String topic, EvictionReason eviction, long now) {
    List<Member> subscribers =
        subscriptions.subscribers().stream()
            .filter(member -> requireNonNull(member.shared).wants(topic))
            .toList();
    List.copyOf(subscriptions.manualReaders(topic)).forEach(member -> end(member, eviction));
    subscribers.forEach(member -> end(member, eviction));
    if (!subscribers.isEmpty()) {
      rebalancer.rebalance(now);
    }
    state.topics.forgetUnused();
  }

  /** Gives a member the partitions of its manual assignment, as far as they exist. */
  void acquireManual(Member member) {
    for (TopicPartition partition : GroupSubscriptions.manualPartitions(member.subscription)) {
      GroupPartition groupPartition = state.topics.open(partition);
      if (groupPartition != null && member.assigned.get(groupPartition.id) == null) {
        handover.acquire(member, groupPartition, null);
      }
    }
  }

  /** A group's only reader decides what it reads. While there are others, topics are only added. */
  private void forgetEarlierTopics(Member member) {
    if (subscriptions.isOnlyReader(member)) {
      state.readTopics.replace(
          member.assigned.stream().map(assigned -> assigned.partition.id.topicId()).toList());
    }
  }

  private void adopt(Member member, Subscription subscription, long now) {
    SharedSubscription before = member.shared;
    long since = state.logs.sequence();
    SharedSubscription after = subscriptions.open(subscription, since);
    if (before == null && after != null) {
      chooseAssignor(member, null);
      member.rank = rebalancer.generation + 1;
      member.lastPollAt = now;
    }
    Set<TopicPartition> manual = new HashSet<>(GroupSubscriptions.manualPartitions(subscription));
    for (AssignedPartition assigned : List.copyOf(member.assigned)) {
      TopicPartition partition = assigned.partition.name;
      if (after == null ? !manual.contains(partition) : !after.wants(partition.topic())) {
        handover.release(assigned);
      }
    }
    subscriptions.withdraw(member);
    enter(member, subscription, after, since);
    if (before != after) {
      member.share = 0;
      rebalance(before == null && rebalancer.isSpare(member), now);
    }
    state.effects.wake(member);
    state.topics.forgetUnused();
  }

  /** A new member takes over from the one with its name, so that nothing moves among the others. */
  private void replace(Member old, Member member, Subscription subscription, long now) {
    SharedSubscription before = old.shared;
    long since = state.logs.sequence();
    SharedSubscription after = subscriptions.open(subscription, since);
    Assignor assignor = subscriptions.assignor;
    Map<GroupPartition, Member> nextOwners = new LinkedHashMap<>();
    for (GroupPartition partition : state.topics.partitions().toList()) {
      if (partition.target == old && after != null && after.wants(partition.name.topic())) {
        nextOwners.put(partition, member);
      } else if (partition.target != null
          && partition.target != old
          && old.assigned.get(partition.id) != null) {
        nextOwners.put(partition, partition.target);
      }
    }
    if (after != null) {
      chooseAssignor(member, old);
      member.rank = before != null ? old.rank : rebalancer.generation + 1;
      member.share = old.share;
    }
    end(old, EvictionReason.REPLACED);
    state.members.add(member);
    enter(member, subscription, after, since);
    nextOwners.forEach((partition, next) -> handover.direct(partition, next, now));
    if (before != after || assignor != subscriptions.assignor) {
      rebalancer.rebalance(now);
    }
    state.topics.forgetUnused();
  }

  private void chooseAssignor(Member member, @Nullable Member leaving) {
    if (!subscriptions.hasSubscriberBesides(leaving)) {
      Assignor named = member.options.assignor();
      if (named != null) {
        subscriptions.assignor = named;
      } else if (leaving == null || leaving.shared == null) {
        subscriptions.assignor = Assignor.STICKY;
      }
    }
  }

  private void enter(
      Member member, Subscription subscription, @Nullable SharedSubscription opened, long since) {
    subscriptions.enter(member, subscription, opened, since);
    state.effects.add(new GroupEffect.SaveConsumer(member.definition()));
    state.deadlines.review(member);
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
    subscriptions.withdraw(member);
    state.members.remove(member);
    state.deadlines.remove(member);
    member.poll = null;
    member.endedWith =
        eviction == null ? GroupRefusals.consumerNotFound(member.id) : eviction.refusal();
    state.effects.leaveAssignmentUnsaved(member);
    state.effects.add(new GroupEffect.EndConsumer(member.id, eviction));
  }
}
