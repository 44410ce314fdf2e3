package dev.sluice.coordinator.group.assign;

import static dev.sluice.coordinator.group.assign.PartitionAssignor.NOBODY;

import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * The sticky assignor for members that all want the same topics. Shares differ by at most one, and
 * no such assignment takes fewer partitions from their owners. It runs in linear time.
 */
final class UniformStickyAssignor {
  private UniformStickyAssignor() {}

  static int[] assign(PartitionAssignor sharing, int[] owners) {
    int[] room = quotas(sharing, owners);
    int[] result = sharing.unassigned();
    int[] order = acrossTopics(sharing);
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
  private static int[] quotas(PartitionAssignor sharing, int[] owners) {
    int[] loads = new int[sharing.members()];
    for (int owner : owners) {
      if (owner != NOBODY) {
        loads[owner]++;
      }
    }
    int smaller = sharing.partitions() / loads.length;
    int larger = sharing.partitions() % loads.length;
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
  private static int[] acrossTopics(PartitionAssignor sharing) {
    int[] order = new int[sharing.partitions()];
    int[] unfinished = IntStream.range(0, sharing.topics()).toArray();
    int remaining = unfinished.length;
    int filled = 0;
    for (int round = 0; remaining > 0; round++) {
      int kept = 0;
      for (int i = 0; i < remaining; i++) {
        int topic = unfinished[i];
        if (sharing.start(topic) + round < sharing.start(topic + 1)) {
          order[filled++] = sharing.start(topic) + round;
          unfinished[kept++] = topic;
        }
      }
      remaining = kept;
    }
    return order;
  }
}
