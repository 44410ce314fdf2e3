package dev.sluice.coordinator.group.assign;

import static dev.sluice.coordinator.group.assign.PartitionAssignor.NOBODY;
import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.stream.IntStream;

/**
 * The sticky assignor for members that want different topics.
 *
 * <p>Owners keep what they have, and the rest goes to whoever has least. Then partitions pass along
 * the shortest chain from a member with most to one with at least two fewer, until there is no such
 * chain. The result is as even as the subscriptions allow, and an even assignment is left alone.
 */
final class GeneralStickyAssignor {
  private final PartitionAssignor input;
  private final int[][] subscribers;
  private final int[] result;
  private final int[] loads;

  /** For each member, its partitions by topic, with the latest gain last. */
  private final List<Map<Integer, Deque<Integer>>> held = new ArrayList<>();

  /** Members from which no chain leads to a lighter one. No useful chain passes through them. */
  private final BitSet settled = new BitSet();

  private GeneralStickyAssignor(PartitionAssignor input) {
    this.input = input;
    subscribers = input.subscribers();
    result = input.unassigned();
    loads = new int[input.members()];
    for (int member = 0; member < loads.length; member++) {
      held.add(new LinkedHashMap<>());
    }
  }

  static int[] assign(PartitionAssignor input, int[] owners) {
    var sticky = new GeneralStickyAssignor(input);
    sticky.keep(owners);
    IntStream.range(0, input.topics())
        .boxed()
        .sorted(Comparator.comparingInt(topic -> sticky.subscribers[topic].length))
        .forEach(sticky::placeUnowned);
    while (sticky.settled.cardinality() < input.members()) {
      sticky.relieveHeaviest();
    }
    return sticky.result;
  }

  private void keep(int[] owners) {
    for (int topic = 0; topic < input.topics(); topic++) {
      for (int p = input.start(topic); p < input.start(topic + 1); p++) {
        if (Arrays.binarySearch(subscribers[topic], owners[p]) >= 0) {
          give(owners[p], topic, p);
        }
      }
    }
  }

  private void placeUnowned(int topic) {
    var lightest =
        new PriorityQueue<Integer>(
            Comparator.<Integer>comparingInt(member -> loads[member]).thenComparingInt(m -> m));
    for (int p = input.start(topic); p < input.start(topic + 1); p++) {
      if (result[p] == NOBODY && subscribers[topic].length > 0) {
        if (lightest.isEmpty()) {
          Arrays.stream(subscribers[topic]).forEach(lightest::add);
        }
        int member = lightest.remove();
        give(member, topic, p);
        lightest.add(member);
      }
    }
  }

  /** Shifts one partition's weight off a heaviest member, or settles all that those can reach. */
  private void relieveHeaviest() {
    var range = unsettled().map(member -> loads[member]).summaryStatistics();
    if (range.getMax() - range.getMin() < 2) {
      settled.set(0, loads.length);
      return;
    }
    var search = new ChainSearch(range.getMax(), range.getMin());
    int taker = search.findTaker();
    if (taker == NOBODY) {
      settled.or(search.reached);
      return;
    }
    for (Transfer link = search.links.get(taker);
        link != null;
        link = search.links.get(link.giver)) {
      give(link.taker, link.topic, take(link.giver, link.topic));
    }
  }

  private IntStream unsettled() {
    return IntStream.range(0, loads.length).filter(member -> !settled.get(member));
  }

  private void give(int member, int topic, int partition) {
    result[partition] = member;
    loads[member]++;
    held.get(member).computeIfAbsent(topic, t -> new ArrayDeque<>()).addLast(partition);
  }

  private int take(int member, int topic) {
    Deque<Integer> partitions = requireNonNull(held.get(member).get(topic));
    if (partitions.size() == 1) {
      held.get(member).remove(topic);
    }
    loads[member]--;
    return partitions.removeLast();
  }

  private record Transfer(int giver, int topic, int taker) {}

  /** A breadth-first search from all the heaviest members at once. */
  private final class ChainSearch {
    final BitSet reached = new BitSet();
    final Map<Integer, Transfer> links = new HashMap<>();
    private final BitSet offered = new BitSet();
    private final int most;
    private final int least;
    private int best = NOBODY;

    ChainSearch(int most, int least) {
      this.most = most;
      this.least = least;
    }

    /** The lightest of the nearest members that have at least two fewer than the heaviest. */
    int findTaker() {
      List<Integer> givers = unsettled().filter(member -> loads[member] == most).boxed().toList();
      givers.forEach(reached::set);
      while (!givers.isEmpty() && best == NOBODY) {
        var next = new ArrayList<Integer>();
        for (int giver : givers) {
          for (int topic : held.get(giver).keySet()) {
            offer(giver, topic, next);
            if (best != NOBODY && loads[best] == least) {
              return best;
            }
          }
        }
        givers = next;
      }
      return best;
    }

    private void offer(int giver, int topic, List<Integer> next) {
      if (offered.get(topic)) {
        return;
      }
      offered.set(topic);
      for (int member : subscribers[topic]) {
        if (!reached.get(member) && !settled.get(member)) {
          reached.set(member);
          links.put(member, new Transfer(giver, topic, member));
          next.add(member);
          if (loads[member] <= most - 2 && (best == NOBODY || loads[member] < loads[best])) {
            best = member;
          }
        }
      }
    }
  }
}
