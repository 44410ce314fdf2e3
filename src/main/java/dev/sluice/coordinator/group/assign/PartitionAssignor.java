package dev.sluice.coordinator.group.assign;

import dev.sluice.engine.ConsumerOptions.Assignor;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * Assigns partitions to the members that subscribe to them. Topics and members are numbered from 0,
 * and partitions are numbered straight through all topics: those of topic 1 follow the last of
 * topic 0.
 */
public final class PartitionAssignor {
  /** The owner of a partition that has none. */
  public static final int NOBODY = -1;

  private final int[] starts;
  private final int[][] subscriptions;

  /**
   * The arrays are not copied.
   *
   * @param partitionCounts for each topic
   * @param subscriptions for each member, its topics in rising order; members may share one array
   */
  public PartitionAssignor(int[] partitionCounts, int[][] subscriptions) {
    this.subscriptions = subscriptions;
    starts = new int[partitionCounts.length + 1];
    for (int topic = 0; topic < partitionCounts.length; topic++) {
      starts[topic + 1] = starts[topic] + partitionCounts[topic];
    }
  }

  /**
   * Returns each partition's member, which is {@link #NOBODY} only if no member wants its topic.
   *
   * @param owners each partition's present owner, which only the sticky assignor heeds
   */
  public int[] assign(Assignor assignor, int[] owners) {
    return switch (assignor) {
      case RANGE -> range();
      case ROUND_ROBIN -> roundRobin();
      case STICKY ->
          everyoneWantsEverything()
              ? uniformSticky(owners)
              : GeneralStickyAssignor.assign(this, owners);
    };
  }

  public int partitions() {
    return starts[topics()];
  }

  int topics() {
    return starts.length - 1;
  }

  int members() {
    return subscriptions.length;
  }

  /** The number of a topic's first partition, which is also the end of the topic before it. */
  int start(int topic) {
    return starts[topic];
  }

  /** For each topic, the members that want it, in rising order. */
  int[][] subscribers() {
    int[] counts = new int[topics()];
    for (int[] subscription : subscriptions) {
      for (int topic : subscription) {
        counts[topic]++;
      }
    }
    int[][] subscribers = new int[topics()][];
    Arrays.setAll(subscribers, topic -> new int[counts[topic]]);
    for (int member = members() - 1; member >= 0; member--) {
      for (int topic : subscriptions[member]) {
        subscribers[topic][--counts[topic]] = member;
      }
    }
    return subscribers;
  }

  int[] unassigned() {
    int[] result = new int[partitions()];
    Arrays.fill(result, NOBODY);
    return result;
  }

  private boolean everyoneWantsEverything() {
    return members() > 0 && Arrays.stream(subscriptions).allMatch(s -> s.length == topics());
  }

  /** Cuts each topic into consecutive runs. The first members get the longer ones. */
  private int[] range() {
    int[] result = unassigned();
    int[][] subscribers = subscribers();
    for (int topic = 0; topic < topics(); topic++) {
      int count = start(topic + 1) - start(topic);
      int takers = Math.min(count, subscribers[topic].length);
      int next = start(topic);
      for (int i = 0; i < takers; i++) {
        int length = count / takers + (i < count % takers ? 1 : 0);
        Arrays.fill(result, next, next + length, subscribers[topic][i]);
        next += length;
      }
    }
    return result;
  }

  /** Deals all partitions around the members, passing over those that do not want the topic. */
  private int[] roundRobin() {
    int[] result = unassigned();
    int[][] subscribers = subscribers();
    int nextMember = 0;
    for (int topic = 0; topic < topics(); topic++) {
      int[] takers = subscribers[topic];
      int found = Arrays.binarySearch(takers, nextMember);
      int turn = found >= 0 ? found : -found - 1;
      for (int p = start(topic); p < start(topic + 1) && takers.length > 0; p++) {
        result[p] = takers[turn++ % takers.length];
        nextMember = result[p] + 1;
      }
    }
    return result;
  }

  /**
   * The sticky assignor for members that all want the same topics. Shares differ by at most one,
   * and no such assignment takes fewer partitions from their owners. It runs in linear time.
   */
  private int[] uniformSticky(int[] owners) {
    int[] room = quotas(owners);
    int[] result = unassigned();
    int[] order = acrossTopics();
    for (int partition : order) {
      int owner = owners[partition];
      if (owner != NOBODY && room[owner] > 0) {
        result[partition] = owner;
        room[owner]--;
      }
    }
    int member = 0;
    for (int partition : order) {
      if (result[partition] == NOBODY) {
        while (room[member] == 0) {
          member++;
        }
        result[partition] = member;
        room[member]--;
      }
    }
    return result;
  }

  /** The larger shares go first to members that can fill them with what they have. */
  private int[] quotas(int[] owners) {
    int[] loads = new int[members()];
    for (int owner : owners) {
      if (owner != NOBODY) {
        loads[owner]++;
      }
    }
    int smaller = partitions() / loads.length;
    int larger = partitions() % loads.length;
    int[] quotas = new int[loads.length];
    Arrays.fill(quotas, smaller);
    for (int member = 0; member < loads.length && larger > 0; member++) {
      if (loads[member] > smaller) {
        quotas[member]++;
        larger--;
      }
    }
    for (int member = 0; larger > 0; member++) {
      if (quotas[member] == smaller) {
        quotas[member]++;
        larger--;
      }
    }
    return quotas;
  }

  /** Partition 0 of every topic, then 1, and so on, so that a busy topic is spread as well. */
  private int[] acrossTopics() {
    int[] order = new int[partitions()];
    int[] unfinished = IntStream.range(0, topics()).toArray();
    int remaining = unfinished.length;
    int filled = 0;
    for (int round = 0; remaining > 0; round++) {
      int kept = 0;
      for (int i = 0; i < remaining; i++) {
        int topic = unfinished[i];
        if (start(topic) + round < start(topic + 1)) {
          order[filled++] = start(topic) + round;
          unfinished[kept++] = topic;
        }
      }
      remaining = kept;
    }
    return order;
  }
}
