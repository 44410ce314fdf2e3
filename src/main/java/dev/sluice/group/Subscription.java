package dev.sluice.group;

import dev.sluice.engine.Interest;
import java.util.HashSet;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What some members of a group subscribe to, and the topics that it stands for now. */
final class Subscription {
  /** The interest, with its topics sorted so that equal wishes are equal. */
  final Interest key;

  final Map<String, GroupTopic> topics = new TreeMap<>();
  private final Predicate<String> filter;

  private final GroupMemory memory;
  long since;
  int members;

  /** Refuses a pattern that does not compile. */
  Subscription(Interest interest, GroupMemory memory) {
    this.memory = memory;
    key = keyOf(interest);
    filter =
        interest instanceof Interest.Matching matching
            ? TopicPattern.filterOf(matching)
            : new HashSet<>(((Interest.Named) interest).topics())::contains;
  }

  static boolean isOne(Interest interest) {
    return interest instanceof Interest.Named || interest instanceof Interest.Matching;
  }

  static Interest keyOf(Interest interest) {
    return interest instanceof Interest.Named named
        ? new Interest.Named(named.topics().stream().distinct().sorted().toList())
        : interest;
  }

  boolean wants(String topic) {
    return filter.test(topic);
  }

  /** The names that may belong to it. */
  Stream<String> candidates(Logs logs) {
    return key instanceof Interest.Named named
        ? named.topics().stream()
        : logs.all().stream().map(Logs.TopicLog::name).filter(filter);
  }

  /** Sets what a name stands for, and returns whether that is a change. */
  boolean resolve(String name, @Nullable GroupTopic topic) {
    GroupTopic before = topic == null ? topics.remove(name) : topics.put(name, topic);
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

  /** What it takes beside its topics. */
  long heapBytes() {
    return GroupMemory.sizeOfSubscription(key);
  }

  int partitions() {
    return topics.values().stream().mapToInt(topic -> topic.log.partitionCount()).sum();
  }

  private void count(GroupTopic topic, int change) {
    topic.uses += change;
    topic.subscriptions += change;
    memory.charge((long) change * GroupMemory.SUBSCRIBED_TOPIC_BYTES);
  }
}
