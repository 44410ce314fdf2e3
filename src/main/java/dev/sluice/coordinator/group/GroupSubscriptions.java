package dev.sluice.coordinator.group;

import dev.sluice.coordinator.machine.TopicLookup;
import dev.sluice.engine.ConsumerOptions;
import dev.sluice.engine.ConsumerOptions.Assignor;
import dev.sluice.engine.ConsumerOptions.Behavior;
import dev.sluice.engine.Subscription;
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
final class GroupSubscriptions {
  /** How many partitions that do not exist yet a member may be assigned. */
  private static final int MAX_MISSING = 1_000;

  private final TopicLookup logs;
  private final GroupTopics topics;
  private final GroupMemory memory;
  private final Map<Subscription, SharedSubscription> subscriptions = new LinkedHashMap<>();
  private final Map<Integer, Member> subscribersByRank = new TreeMap<>();
  private final Map<String, Set<Member>> manualReadersByTopic = new TreeMap<>();

  /** Chosen by whoever subscribes first, for as long as there are subscribers. */
  Assignor assignor = Assignor.STICKY;

  GroupSubscriptions(TopicLookup logs, GroupTopics topics, GroupMemory memory) {
    this.memory = memory;
    this.logs = logs;
    this.topics = topics;
  }

  Collection<SharedSubscription> subscriptions() {
    return subscriptions.values();
  }

  Collection<Member> subscribers() {
    return subscribersByRank.values();
  }

  /** The topics that members have named, whether or not they exist. */
  Set<String> namedTopics() {
    var names = new HashSet<>(manualReadersByTopic.keySet());
    for (Subscription key : subscriptions.keySet()) {
      if (key instanceof Subscription.ByName named) {
        names.addAll(named.topics());
      }
    }
    return names;
  }

  boolean hasPattern() {
    return subscriptions.keySet().stream().anyMatch(Subscription.ByPattern.class::isInstance);
  }

  Collection<Member> manualReaders(String topic) {
    return manualReadersByTopic.getOrDefault(topic, Set.of());
  }

  /**
   * Refuses an interest that the group cannot take, and changes nothing.
   *
   * @param leaving the member whose interest this one replaces
   */
  void check(ConsumerOptions options, Subscription interest, @Nullable Member leaving) {
    if (interest instanceof Subscription.Manual byHand) {
      checkManual(options, byHand.partitions(), leaving);
    } else if (SharedSubscription.isShared(interest)) {
      SharedSubscription subscription = find(interest);
      manualReadersByTopic.forEach(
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
    return subscribersByRank.size() > (member != null && member.shared != null ? 1 : 0);
  }

  boolean isOnlyReader(Member member) {
    return !(member.subscription instanceof Subscription.None)
        && !hasSubscriberBesides(member)
        && manualReadersByTopic.values().stream().allMatch(Set.of(member)::equals);
  }

  /**
   * Counts one more member into the subscription for an interest, and returns it if it is one.
   *
   * @param since when the subscription began, should it be new
   */
  @Nullable SharedSubscription open(Subscription interest, long since) {
    if (!SharedSubscription.isShared(interest)) {
      return null;
    }
    SharedSubscription subscription = find(interest);
    if (subscription.members++ == 0) {
      subscription.since = since;
      subscriptions.put(subscription.key, subscription);
      memory.charge(subscription.heapBytes());
      subscription.candidates(logs).forEach(name -> subscription.resolve(name, topics.open(name)));
    }
    return subscription;
  }

  /** Records the interest of a member that has none, and whose rank is set. */
  void enter(
      Member member, Subscription interest, @Nullable SharedSubscription opened, long since) {
    member.subscription = interest;
    memory.charge(GroupMemory.sizeOf(interest));
    member.shared = opened;
    member.since = opened == null ? since : opened.since;
    if (opened != null) {
      subscribersByRank.put(member.rank, member);
    }
    for (TopicPartition partition : manualPartitions(interest)) {
      manualReadersByTopic
          .computeIfAbsent(partition.topic(), t -> new LinkedHashSet<>())
          .add(member);
    }
  }

  void withdraw(Member member) {
    SharedSubscription subscription = member.shared;
    if (subscription != null) {
      subscribersByRank.remove(member.rank);
      if (--subscription.members == 0) {
        subscriptions.remove(subscription.key);
        subscription.close();
        memory.charge(-subscription.heapBytes());
      }
    }
    for (TopicPartition partition : manualPartitions(member.subscription)) {
      manualReadersByTopic.computeIfPresent(
          partition.topic(),
          (topic, takers) -> takers.remove(member) && takers.isEmpty() ? null : takers);
    }
    memory.charge(-GroupMemory.sizeOf(member.subscription));
    member.shared = null;
    member.subscription = new Subscription.None();
  }

  static List<TopicPartition> manualPartitions(Subscription interest) {
    return interest instanceof Subscription.Manual byHand ? byHand.partitions() : List.of();
  }

  /** The subscription for an interest. A new one has no members, and is not yet kept. */
  SharedSubscription find(Subscription interest) {
    SharedSubscription existing = subscriptions.get(SharedSubscription.keyOf(interest));
    return existing != null ? existing : new SharedSubscription(interest, memory);
  }

  private void checkManual(
      ConsumerOptions options, List<TopicPartition> partitions, @Nullable Member leaving) {
    if (options.autoCommit() && options.group() == null) {
      throw GroupRefusals.noGroup().at("autoCommit");
    }
    if (!options.has(Behavior.ASSIGN_MISSING)) {
      for (int i = 0; i < partitions.size(); i++) {
        topics.require(partitions.get(i), "partitions[" + i + "]");
      }
    } else if (partitions.stream().filter(each -> !topics.exists(each)).count() > MAX_MISSING) {
      throw GroupRefusals.tooManyMissing(MAX_MISSING);
    }
    List<String> names = partitions.stream().map(TopicPartition::topic).distinct().toList();
    for (SharedSubscription subscription : subscriptions.values()) {
      boolean ends = leaving != null && leaving.shared == subscription && subscription.members == 1;
      for (String name : names) {
        if (!ends && subscription.wants(name)) {
          throw GroupRefusals.mixedOnTopic(name);
        }
      }
    }
  }
}
