package dev.sluice.coordinator.group;

import dev.sluice.engine.ConsumerOptions;
import dev.sluice.engine.ConsumerOptions.Assignor;
import dev.sluice.engine.ConsumerOptions.Behavior;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.SluiceException;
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

/** The subscriptions and manual assignments of a group's members. No topic is in both kinds. */
final class GroupSubscriptions {
  /** How many partitions that do not exist yet a member may be assigned. */
  private static final int MAX_MISSING = 1_000;

  private final ConsumerGroup group;
  private final Map<Subscription, SubscriptionTopicMatcher> subscriptions = new LinkedHashMap<>();
  private final Map<Integer, Member> subscribersByRank = new TreeMap<>();
  private final Map<String, Set<Member>> manualReadersByTopic = new TreeMap<>();

  /** Chosen by whoever subscribes first, for as long as there are subscribers. */
  Assignor assignor = Assignor.STICKY;

  GroupSubscriptions(ConsumerGroup group) {
    this.group = group;
  }

  Collection<SubscriptionTopicMatcher> shared() {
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
   * Refuses a subscription that the group cannot take, and changes nothing.
   *
   * @param leaving the member whose subscription this one replaces
   */
  void check(ConsumerOptions options, Subscription subscription, @Nullable Member leaving) {
    if (subscription instanceof Subscription.Manual manual) {
      checkManual(options, manual.partitions(), leaving);
    } else if (subscription.isShared()) {
      SubscriptionTopicMatcher shared = find(subscription);
      manualReadersByTopic.forEach(
          (topic, readers) -> {
            if (shared.wants(topic) && readers.stream().anyMatch(m -> m != leaving)) {
              throw mixedOnTopic(topic);
            }
          });
      if (options.assignor() != null
          && options.assignor() != assignor
          && hasSubscriberBesides(leaving)) {
        throw otherAssignor(assignor);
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
   * Counts one more member into a shared subscription. Null for a manual or an empty one.
   *
   * @param since when the subscription began, should it be new
   */
  @Nullable SubscriptionTopicMatcher open(Subscription subscription, long since) {
    if (!subscription.isShared()) {
      return null;
    }
    SubscriptionTopicMatcher shared = find(subscription);
    if (shared.members++ == 0) {
      shared.since = since;
      subscriptions.put(shared.key, shared);
      group.memory.charge(GroupMemory.sizeOfShared(shared.key));
      shared.candidates(group.logs).forEach(name -> shared.resolve(name, group.topics.open(name)));
    }
    return shared;
  }

  /** Records the subscription of a member that has none, and whose rank is set. */
  void enter(
      Member member,
      Subscription subscription,
      @Nullable SubscriptionTopicMatcher opened,
      long since) {
    member.subscription = subscription;
    group.memory.charge(GroupMemory.sizeOf(subscription));
    member.shared = opened;
    member.since = opened == null ? since : opened.since;
    if (opened != null) {
      subscribersByRank.put(member.rank, member);
    }
    for (TopicPartition partition : subscription.partitions()) {
      manualReadersByTopic
          .computeIfAbsent(partition.topic(), t -> new LinkedHashSet<>())
          .add(member);
    }
  }

  void withdraw(Member member) {
    SubscriptionTopicMatcher shared = member.shared;
    if (shared != null) {
      subscribersByRank.remove(member.rank);
      if (--shared.members == 0) {
        subscriptions.remove(shared.key);
        shared.close();
        group.memory.charge(-GroupMemory.sizeOfShared(shared.key));
      }
    }
    for (TopicPartition partition : member.subscription.partitions()) {
      manualReadersByTopic.computeIfPresent(
          partition.topic(),
          (topic, readers) -> readers.remove(member) && readers.isEmpty() ? null : readers);
    }
    group.memory.charge(-GroupMemory.sizeOf(member.subscription));
    member.shared = null;
    member.subscription = new Subscription.None();
  }

  /** The shared form of a subscription. A new one has no members, and is not kept yet. */
  SubscriptionTopicMatcher find(Subscription subscription) {
    SubscriptionTopicMatcher existing =
        subscriptions.get(SubscriptionTopicMatcher.keyOf(subscription));
    return existing != null ? existing : new SubscriptionTopicMatcher(subscription, group.memory);
  }

  private void checkManual(
      ConsumerOptions options, List<TopicPartition> partitions, @Nullable Member leaving) {
    if (options.autoCommit() && options.group() == null) {
      throw Member.noGroup().at("autoCommit");
    }
    if (!options.has(Behavior.ASSIGN_MISSING)) {
      for (int i = 0; i < partitions.size(); i++) {
        group.topics.require(partitions.get(i), "partitions[" + i + "]");
      }
    } else if (partitions.stream().filter(each -> !group.topics.exists(each)).count()
        > MAX_MISSING) {
      throw ErrorCode.LIMIT_EXCEEDED.because(
          "An assignment may name at most %s partitions that do not exist. Create them first."
              .formatted(MAX_MISSING));
    }
    List<String> names = partitions.stream().map(TopicPartition::topic).distinct().toList();
    for (SubscriptionTopicMatcher shared : subscriptions.values()) {
      boolean ends = leaving != null && leaving.shared == shared && shared.members == 1;
      for (String name : names) {
        if (!ends && shared.wants(name)) {
          throw mixedOnTopic(name);
        }
      }
    }
  }

  private static SluiceException mixedOnTopic(String topic) {
    return ErrorCode.SUBSCRIPTION_CONFLICT.because(
        "Within a group, topic '%s' is either subscribed to or taken by hand, and another member"
                .formatted(topic)
            + " does it the other way. Do as it does, or use another group.");
  }

  private static SluiceException otherAssignor(Assignor inForce) {
    String name =
        switch (inForce) {
          case STICKY -> "sticky";
          case RANGE -> "range";
          case ROUND_ROBIN -> "roundRobin";
        };
    return ErrorCode.SUBSCRIPTION_CONFLICT
        .because("The group's members use the assignor " + name + ". Name that one, or none.")
        .at("assignor");
  }
}
