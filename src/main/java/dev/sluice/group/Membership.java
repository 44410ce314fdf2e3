package dev.sluice.group;

import static java.util.Objects.requireNonNull;

import dev.sluice.engine.ConsumerOptions.Assignor;
import dev.sluice.engine.Interest;
import dev.sluice.engine.TopicPartition;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Joining, changing one's interest, leaving and being evicted. */
final class Membership {
  private final Parts parts;
  private final Interests interests;
  private final Rebalancer rebalancer;
  private final Handover handover;

  Membership(Parts parts) {
    this.parts = parts;
    interests = parts.interests;
    rebalancer = parts.rebalancer;
    handover = parts.handover;
  }

  void join(Member member, Interest interest, long now) {
    Member namesake = parts.roster.named(member.options.name());
    if (namesake != null && member.isInstance()) {
      throw GroupRefusals.nameTaken();
    }
    interests.check(member.options, interest, namesake);
    if (namesake == null) {
      parts.roster.add(member);
      adopt(member, interest, now);
    } else {
      replace(namesake, member, interest, now);
    }
    forgetEarlierTopics(member);
  }

  void change(Member member, Interest interest, long now) {
    boolean mixed =
        member.subscription != null
            ? interest instanceof Interest.ByHand
            : member.interest instanceof Interest.ByHand && Subscription.isOne(interest);
    if (mixed) {
      throw GroupRefusals.mixedOnConsumer();
    }
    interests.check(member.options, interest, member);
    adopt(member, interest, now);
    forgetEarlierTopics(member);
  }

  void leave(Member member, long now) {
    boolean subscribed = member.subscription != null;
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
      if (member.subscription != null) {
        subscribersLeft = true;
        onlySpares &= rebalancer.isSpare(member);
      }
      end(member, Deadlines.reason(member));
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
  void evictReadersOf(String topic, Eviction eviction, long now) {
    List<Member> subscribers =
        interests.subscribers().stream()
            .filter(member -> requireNonNull(member.subscription).wants(topic))
            .toList();
    List.copyOf(interests.takers(topic)).forEach(member -> end(member, eviction));
    subscribers.forEach(member -> end(member, eviction));
    if (!subscribers.isEmpty()) {
      rebalancer.rebalance(now);
    }
    parts.topics.forgetUnused();
  }

  /** Gives a member the partitions that it named by hand, as far as they exist. */
  void takeByHand(Member member) {
    for (TopicPartition partition : Interests.takenByHand(member.interest)) {
      Slot slot = parts.topics.open(partition);
      if (slot != null && member.holdings.get(slot.id) == null) {
        handover.acquire(member, slot, null);
      }
    }
  }

  /** A group's only reader decides what it reads. While there are others, topics are only added. */
  private void forgetEarlierTopics(Member member) {
    if (interests.isOnlyReader(member)) {
      parts.readTopics.replace(
          member.holdings.stream().map(holding -> holding.slot.id.topicId()).toList());
    }
  }

  private void adopt(Member member, Interest interest, long now) {
    Subscription before = member.subscription;
    long since = parts.logs.sequence();
    Subscription after = interests.open(interest, since);
    if (before == null && after != null) {
      chooseAssignor(member, null);
      member.rank = rebalancer.generation + 1;
      member.lastPollAt = now;
    }
    Set<TopicPartition> byHand = new HashSet<>(Interests.takenByHand(interest));
    for (Holding holding : List.copyOf(member.holdings)) {
      TopicPartition partition = holding.slot.name;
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
    parts.outbox.wake(member);
    parts.topics.forgetUnused();
  }

  /** The newcomer steps into its namesake's place, so that nothing moves among the others. */
  private void replace(Member old, Member member, Interest interest, long now) {
    Subscription before = old.subscription;
    long since = parts.logs.sequence();
    Subscription after = interests.open(interest, since);
    Assignor assignor = interests.assignor;
    Map<Slot, Member> heirs = new LinkedHashMap<>();
    for (Slot slot : parts.topics.slots().toList()) {
      if (slot.target == old && after != null && after.wants(slot.name.topic())) {
        heirs.put(slot, member);
      } else if (slot.target != null && slot.target != old && old.holdings.get(slot.id) != null) {
        heirs.put(slot, slot.target);
      }
    }
    if (after != null) {
      chooseAssignor(member, old);
      member.rank = before != null ? old.rank : rebalancer.generation + 1;
      member.share = old.share;
    }
    end(old, Eviction.REPLACED);
    parts.roster.add(member);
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
      } else if (leaving == null || leaving.subscription == null) {
        interests.assignor = Assignor.STICKY;
      }
    }
  }

  private void enter(Member member, Interest interest, @Nullable Subscription opened, long since) {
    interests.enter(member, interest, opened, since);
    parts.outbox.add(new Effect.SaveConsumer(member.definition()));
    parts.deadlines.review(member);
    takeByHand(member);
  }

  private void rebalance(boolean nothingMoves, long now) {
    rebalancer.raiseGeneration();
    if (!nothingMoves) {
      rebalancer.reassign(now);
    }
  }

  private void end(Member member, @Nullable Eviction eviction) {
    List.copyOf(member.holdings).forEach(handover::release);
    interests.withdraw(member);
    parts.roster.remove(member);
    parts.deadlines.remove(member);
    member.poll = null;
    member.farewell =
        eviction == null ? GroupRefusals.consumerNotFound(member.id) : eviction.refusal();
    parts.outbox.leaveAssignmentUnsaved(member);
    parts.outbox.add(new Effect.EndConsumer(member.id, eviction));
  }
}
