package dev.sluice.coordinator.group.assign;

import static dev.sluice.coordinator.group.assign.PartitionAssignor.NOBODY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.engine.ConsumerOptions.Assignor;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class PartitionAssignorTest {
  private static final int CASES = 1_000;
  private static final int[] BOTH = {0, 1};

  private final Random random = new Random(1);

  @Test
  void rangeCutsEachTopicIntoRunsSoThatEqualNumbersStayTogether() {
    assertThat(fresh(Assignor.RANGE, new int[] {3, 3}, BOTH, BOTH))
        .containsExactly(0, 0, 1, 0, 0, 1);
  }

  @Test
  void roundRobinDealsOnFromOneTopicToTheNext() {
    assertThat(fresh(Assignor.ROUND_ROBIN, new int[] {3, 3}, BOTH, BOTH))
        .containsExactly(0, 1, 0, 1, 0, 1);
  }

  @Test
  void roundRobinPassesOverMembersThatDoNotWantTheTopic() {
    int[][] wants = {{0}, {0, 1}, {0, 1, 2}};

    assertThat(fresh(Assignor.ROUND_ROBIN, new int[] {1, 2, 3}, wants))
        .containsExactly(0, 1, 2, 2, 2, 2);
  }

  @Test
  void stickyGivesANewcomerAPartOfEveryTopic() {
    var sharing = new PartitionAssignor(new int[] {2, 2}, new int[][] {BOTH, BOTH});

    assertThat(sharing.assign(Assignor.STICKY, new int[4])).containsExactly(0, 1, 0, 1);
  }

  @Test
  void stickyEvensOutAlongAChainWhenNoDirectMoveHelps() {
    var sharing = new PartitionAssignor(new int[] {2, 1}, new int[][] {{0}, BOTH, {1}});

    assertThat(sharing.assign(Assignor.STICKY, new int[] {0, 0, 1})).containsExactly(0, 1, 2);
  }

  @ParameterizedTest
  @EnumSource
  void everyWantedPartitionGoesToAMemberThatWantsIt(Assignor assignor) {
    for (int i = 0; i < CASES; i++) {
      var problem = new Problem(random.nextBoolean(), 30, 8);
      int[] result = problem.solve(assignor, problem.owners);

      for (int p = 0; p < result.length; p++) {
        List<Integer> takers = problem.takers(p);
        assertThat(takers.isEmpty() ? List.of(NOBODY) : takers).contains(result[p]);
      }
    }
  }

  @Test
  void stickyIsAsEvenAsAnyAssignmentAndThenLeavesItAlone() {
    for (int i = 0; i < CASES; i++) {
      var problem = new Problem(false, 2, 4);
      int[] result = problem.solve(Assignor.STICKY, problem.owners);

      assertThat(problem.unevenness(result)).isEqualTo(problem.least(problem::unevenness));
      assertThat(problem.solve(Assignor.STICKY, result)).isEqualTo(result);
    }
  }

  @Test
  void amongEqualSubscribersNoEvenAssignmentMovesFewerThanSticky() {
    for (int i = 0; i < CASES / 2; i++) {
      var problem = new Problem(true, 2, 4);
      ToIntFunction<int[]> cost =
          result -> 100 * problem.unevenness(result) + problem.moves(result);

      assertThat(cost.applyAsInt(problem.solve(Assignor.STICKY, problem.owners)))
          .isEqualTo(problem.least(cost));
    }
  }

  private static int[] fresh(Assignor assignor, int[] counts, int[]... subscriptions) {
    var sharing = new PartitionAssignor(counts, subscriptions);
    return sharing.assign(assignor, sharing.unassigned());
  }

  /** A random problem, and a search through all its solutions. */
  private final class Problem {
    final int[] counts;
    final int[][] wants;
    final int[] topicOf;
    final int[] owners;

    Problem(boolean sameTopics, int maxPartitions, int maxMembers) {
      counts = random.ints(1 + random.nextInt(3), 1, maxPartitions + 1).toArray();
      wants = new int[1 + random.nextInt(maxMembers)][];
      Arrays.setAll(wants, m -> topics().filter(t -> sameTopics || random.nextBoolean()).toArray());
      topicOf = topics().flatMap(t -> IntStream.range(0, counts[t]).map(p -> t)).toArray();
      owners = random.ints(topicOf.length, NOBODY, 1 + random.nextInt(wants.length)).toArray();
    }

    int[] solve(Assignor assignor, int[] present) {
      return new PartitionAssignor(counts, wants).assign(assignor, present);
    }

    List<Integer> takers(int partition) {
      return IntStream.range(0, wants.length)
          .filter(member -> Arrays.binarySearch(wants[member], topicOf[partition]) >= 0)
          .boxed()
          .toList();
    }

    /** The sum of the squared shares, which is least where they are most even. */
    int unevenness(int[] result) {
      int[] loads = new int[wants.length];
      Arrays.stream(result).filter(member -> member != NOBODY).forEach(member -> loads[member]++);
      return Arrays.stream(loads).map(load -> load * load).sum();
    }

    int moves(int[] result) {
      return (int)
          IntStream.range(0, result.length)
              .filter(p -> owners[p] != NOBODY && owners[p] != result[p])
              .count();
    }

    int least(ToIntFunction<int[]> cost) {
      return least(cost, new int[owners.length], 0);
    }

    private int least(ToIntFunction<int[]> cost, int[] result, int next) {
      if (next == result.length) {
        return cost.applyAsInt(result);
      }
      int least = Integer.MAX_VALUE;
      List<Integer> takers = takers(next);
      for (int member : takers.isEmpty() ? List.of(NOBODY) : takers) {
        result[next] = member;
        least = Math.min(least, least(cost, result, next + 1));
      }
      return least;
    }

    private IntStream topics() {
      return IntStream.range(0, counts.length);
    }
  }
}
