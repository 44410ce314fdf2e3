package dev.sluice.group;

import dev.sluice.engine.ConsumerOptions;
import dev.sluice.engine.ConsumerOptions.Assignor;
import dev.sluice.engine.Interest;
import dev.sluice.engine.TopicPartition;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Who in a group wants what. No topic is both subscribed to and taken by hand. */
final class Interests {
  /** How many partitions that do not exist yet an instance may take by hand. */
  private static final int MAX_MISSING = 1_000;

  private final Logs logs;
  private final GroupTopics topics;
  private final GroupMemory memory;
  private final Map<Interest, Subscription> subscriptions = new LinkedHashMap<>();
  private final Map<Integer, Member> subscribersByRank = new TreeMap<>();
  private final Map<String, Set<Member>> takersByTopic = new TreeMap<>();

  /** Chosen by whoever subscribes first, for as long as there are subscribers. */
  Assignor assignor = Assignor.STICKY;

  Interests(Logs logs, GroupTopics topics, GroupMemory memory) {
    this.memory = memory;
    this.logs = logs;
    this.topics = topics;
  }

  Collection<Subscription> subscriptions() {
    return subscriptions.values();
  }

  Collection<Member> subscribers() {
    return subscribersByRank.values();
  }

  /** The topics that members have named, whether or not they exist. */
  Set<String> namedTopics() {
    var names = new HashSet<>(takersByTopic.keySet());
    for (Interest key : subscriptions.keySet()) {
      if (key instanceof Interest.Named named) {
        names.addAll(named.topics());
      }
    }
    return names;
  }

  boolean hasPattern() {
    return subscriptions.keySet().stream().anyMatch(Interest.Matching.class::isInstance);
  }

  Collection<Member> takers(String topic) {
    return takersByTopic.getOrDefault(topic, Set.of());
  }

  /**
   * Refuses an interest that the group cannot take, and changes nothing.
   *
   * @param leaving the member whose interest this one replaces
   */
  void check(ConsumerOptions options, Interest interest, @Nullable Member leaving) {
    if (interest instanceof Interest.ByHand byHand) {
      checkByHand(options, byHand.partitions(), leaving);
    } else if (Subscription.isOne(interest)) {
      Subscription subscription = find(interest);
      takersByTopic.forEach(
          (topic, takers) -> {
            if (subscription.wants(topic) && takers.stream().anyMatch(m -> m != leaving)) {
              throw GroupRefusals.mixedOnTopic(topic);
            }
          });
      if (options.assignor() != null
          && options.assignor() != assignor
          && hasSubscriberBesides(leaving)) {
        throw GroupRefusals.otherAssignor(assignor);
      }
    }
  }

  boolean hasSubscriberBesides(@Nullable Member member) {
    return subscribersByRank.size() > (member != null && member.subscription != null ? 1 : 0);
  }

  boolean isOnlyReader(Member member) {
    return !(member.interest instanceof Interest.Nothing)
        && !hasSubscriberBesides(member)
        && takersByTopic.values().stream().allMatch(Set.of(member)::equals);
  }

  /**
   * Counts one more member into the subscription for an interest, and returns it if it is one.
   *
   * @param since when the subscription began, should it be new
   */
  @Nullable Subscription open(Interest interest, long since) {
    if (!Subscription.isOne(interest)) {
      return null;
    }
    Subscription subscription = find(interest);
    if (subscription.members++ == 0) {
      subscription.since = since;
      subscriptions.put(subscription.key, subscription);
      memory.charge(subscription.heapBytes());
      subscription.candidates(logs).forEach(name -> subscription.resolve(name, topics.open(name)));
    }
    return subscription;
  }

  /** Records the interest of a member that has none, and whose rank is set. */
  void enter(Member member, Interest interest, @Nullable Subscription opened, long since) {
    member.interest = interest;
    memory.charge(GroupMemory.sizeOf(interest));
    member.subscription = opened;
    member.since = opened == null ? since : opened.since;
    if (opened != null) {
      subscribersByRank.put(member.rank, member);
    }
    for (TopicPartition partition : takenByHand(interest)) {
      takersByTopic.computeIfAbsent(partition.topic(), t -> new LinkedHashSet<>()).add(member);
    }
  }

  void withdraw(Member member) {
    Subscription subscription = member.subscription;
    if (subscription != null) {
      subscribersByRank.remove(member.rank);
      if (--subscription.members == 0) {
        subscriptions.remove(subscription.key);
        subscription.close();
        memory.charge(-subscription.heapBytes());
      }
    }
    for (TopicPartition partition : takenByHand(member.interest)) {
      takersByTopic.computeIfPresent(
          partition.topic(),
          (topic, takers) -> takers.remove(member) && takers.isEmpty() ? null : takers);
    }
    memory.charge(-GroupMemory.sizeOf(member.interest));
    member.subscription = null;
    member.interest = new Interest.Nothing();
  }

  static List<TopicPartition> takenByHand(Interest interest) {
    return interest instanceof Interest.ByHand byHand ? byHand.partitions() : List.of();
  }

  /** The subscription for an interest. A new one has no members, and is not yet kept. */
  Subscription find(Interest interest) {
    Subscription existing = subscriptions.get(Subscription.keyOf(interest));
    return existing != null ? existing : new Subscription(interest, memory);
  }

  private void checkByHand(
      ConsumerOptions options, List<TopicPartition> partitions, @Nullable Member leaving) {
    if (options.autoCommit() && options.group() == null) {
      throw GroupRefusals.noGroup().at("autoCommit");
    }
    if (options.instance() == null) {
      for (int i = 0; i < partitions.size(); i++) {
        topics.require(partitions.get(i), "partitions[" + i + "]");
      }
    } else if (partitions.stream().filter(each -> !topics.exists(each)).count() > MAX_MISSING) {
      throw GroupRefusals.tooManyMissing(MAX_MISSING);
    }
    List<String> names = partitions.stream().map(TopicPartition::topic).distinct().toList();
    for (Subscription subscription : subscriptions.values()) {
      boolean ends =
          leaving != null && leaving.subscription == subscription && subscription.members == 1;
      for (String name : names) {
        if (!ends && subscription.wants(name)) {
          throw GroupRefusals.mixedOnTopic(name);
        }
      }
    }
  }
}
