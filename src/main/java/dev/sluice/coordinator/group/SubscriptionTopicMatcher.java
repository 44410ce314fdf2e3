package dev.sluice.coordinator.group;

import dev.sluice.coordinator.machine.TopicLookup;
import dev.sluice.engine.Subscription;
import java.util.HashSet;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A subscription by name or pattern that some members have in common, and the topics it matches.
 */
final class SubscriptionTopicMatcher {
  /** With its topics sorted, so that their order makes no difference. */
  final Subscription key;

  final Map<String, GroupTopicState> topics = new TreeMap<>();
  private final Predicate<String> filter;

  private final GroupMemory memory;
  long since;
  int members;

  /** Refuses a pattern that does not compile. */
  SubscriptionTopicMatcher(Subscription subscription, GroupMemory memory) {
    this.memory = memory;
    key = keyOf(subscription);
    filter =
        subscription instanceof Subscription.ByPattern matching
            ? TopicPattern.filterOf(matching)
            : new HashSet<>(((Subscription.ByName) subscription).topics())::contains;
  }

  static Subscription keyOf(Subscription subscription) {
    return subscription instanceof Subscription.ByName named
        ? new Subscription.ByName(named.topics().stream().distinct().sorted().toList())
        : subscription;
  }

  boolean wants(String topic) {
    return filter.test(topic);
  }

  /** The names that may belong to it. */
  Stream<String> candidates(TopicLookup logs) {
    return key instanceof Subscription.ByName named
        ? named.topics().stream()
        : logs.all().stream().map(TopicLookup.TopicLog::name).filter(filter);
  }

  /** Sets the topic that has this name, and returns whether that is a change. */
  boolean resolve(String name, @Nullable GroupTopicState topic) {
    GroupTopicState before = topic == null ? topics.remove(name) : topics.put(name, topic);
    if (before != null) {
      count(before, -1);
    }
    if (topic != null) {
      count(topic, 1);
    }
    return before != topic;
  }

  /** Lets go of its topics, once its last member has gone. */
  void close() {
    topics.values().forEach(topic -> count(topic, -1));
  }

  int partitions() {
    return topics.values().stream().mapToInt(topic -> topic.log.partitionCount()).sum();
  }

  private void count(GroupTopicState topic, int change) {
    topic.uses += change;
    topic.subscriptions += change;
    memory.charge((long) change * GroupMemory.SUBSCRIBED_TOPIC_BYTES);
  }
}
