package dev.sluice.coordinator.group;

import dev.sluice.engine.Subscription;
import dev.sluice.engine.TopicPartition;
import dev.sluice.memory.StateMemory;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The heap that one group holds, and the size of each of its parts. A held partition is charged for
 * all that reading it will need, so that no poll and no commit of a cursor is ever refused.
 */
final class GroupMemory {
  /** With its lock and timer. */
  static final int GROUP_BYTES = 1_500;

  /** A topic that the group uses. */
  static final int TOPIC_BYTES = 160;

  /** A topic's entry in one subscription. */
  static final int SUBSCRIBED_TOPIC_BYTES = 40;

  /** With a committed offset. */
  static final int PARTITION_BYTES = 64;

  /** With its entries in the member's sets and last commit, and its watch on the log. */
  static final int ASSIGNED_BYTES = 264;

  /** The id of a topic that the group last read. */
  static final int READ_TOPIC_BYTES = 40;

  static final int MISSING_OFFSET_BYTES = 240;

  /** With its session. */
  private static final int MEMBER_BYTES = 1_300;

  private static final int SUBSCRIPTION_BYTES = 300;

  /** A name's entries in the sets by which the group learns that its topic has been created. */
  private static final int NAMED_TOPIC_BYTES = 320;

  private final StateMemory memory;
  private long chargedBytes;

  GroupMemory(StateMemory memory) {
    this.memory = memory;
  }

  static long sizeOf(Member member) {
    return MEMBER_BYTES
        + StateMemory.sizeOf(member.id)
        + StateMemory.sizeOf(member.options.name())
        + StateMemory.sizeOf(member.options.group());
  }

  /** What each member keeps of its subscription. */
  static long sizeOf(Subscription subscription) {
    if (subscription instanceof Subscription.ByName named) {
      return sizeOf(named.topics().stream());
    }
    if (subscription instanceof Subscription.ByPattern matching) {
      return StateMemory.sizeOf(matching.pattern())
          + 4 * sizeOf(matching.within().globs().stream());
    }
    List<TopicPartition> partitions = GroupSubscriptions.manualPartitions(subscription);
    return 24L * partitions.size()
        + sizeOf(partitions.stream().map(TopicPartition::topic))
        + NAMED_TOPIC_BYTES * partitions.stream().map(TopicPartition::topic).distinct().count();
  }

  /** What all members with this subscription share, apart from the topics that it matches. */
  static long sizeOfSubscription(Subscription key) {
    return SUBSCRIPTION_BYTES
        + sizeOf(key)
        + (key instanceof Subscription.ByName named
            ? (long) NAMED_TOPIC_BYTES * named.topics().size()
            : TopicPattern.compile(((Subscription.ByPattern) key).pattern()).heapBytes());
  }

  static long sizeOfMetadata(@Nullable OffsetAndNote commit) {
    return commit == null ? 0 : StateMemory.sizeOf(commit.metadata());
  }

  void charge(long bytes) {
    if (bytes != 0) {
      chargedBytes += bytes;
      memory.charge(bytes);
    }
  }

  void releaseAll() {
    charge(-chargedBytes);
  }

  StateMemory.Reservation reserve(long bytes, String what) {
    return memory.reserve(bytes, what);
  }

  boolean hasRoomToGrow(long bytes) {
    return memory.hasRoomToGrow(bytes);
  }

  private static long sizeOf(Stream<String> names) {
    return names.mapToLong(name -> StateMemory.sizeOf(name) + 8).sum();
  }
}
