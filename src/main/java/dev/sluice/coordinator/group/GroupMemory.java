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

  /** A topic's place in one subscription. */
  static final int SUBSCRIBED_TOPIC_BYTES = 40;

  /** With a committed offset. */
  static final int SLOT_BYTES = 64;

  /** With its places in the member's sets, its watch on the log, and its line in a receipt. */
  static final int HOLDING_BYTES = 264;

  /** The id of a topic that the group last read. */
  static final int READ_TOPIC_BYTES = 40;

  static final int DORMANT_OFFSET_BYTES = 240;

  /** With its session. */
  private static final int MEMBER_BYTES = 1_300;

  private static final int SUBSCRIPTION_BYTES = 300;

  /** A name's places in the sets by which the group learns that its topic has been created. */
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

  /** What each member keeps of its interest. */
  static long sizeOf(Subscription interest) {
    if (interest instanceof Subscription.ByName named) {
      return sizeOf(named.topics().stream());
    }
    if (interest instanceof Subscription.ByPattern matching) {
      return StateMemory.sizeOf(matching.pattern())
          + 4 * sizeOf(matching.within().globs().stream());
    }
    List<TopicPartition> partitions = GroupSubscriptions.manualPartitions(interest);
    return 24L * partitions.size()
        + sizeOf(partitions.stream().map(TopicPartition::topic))
        + NAMED_TOPIC_BYTES * partitions.stream().map(TopicPartition::topic).distinct().count();
  }

  /** What all members with this interest share, beside the topics that it stands for. */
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

  /** Makes a change that adds about so much, or refuses it. */
  void within(long bytes, String what, Runnable change) {
    StateMemory.Reservation room = reserve(bytes, what);
    try (room) {
      change.run();
    }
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
