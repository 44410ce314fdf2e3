package dev.sluice.behaviour;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.ConsumerTestBase;
import dev.sluice.testkit.client.TestConsumer;
import dev.sluice.testkit.client.TestResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RebalanceTest extends ConsumerTestBase {
  @Test
  void eachPartitionHasOneOwnerAndSpareMembersIdle() {
    topicWith(2, 1);
    List<TestConsumer> members = List.of(member(), member(), member());

    assertThat(members)
        .map(each -> each.poll().values())
        .containsExactlyInAnyOrder(List.of(0), List.of(100), List.of());
  }

  @Test
  void theGenerationRisesWithEachChangeOfMembersOrPartitions() {
    topicWith(2, 0);
    TestConsumer first = member();
    var generations = new ArrayList<>(List.of(generation(first)));

    TestConsumer second = member();
    generations.add(generation(first));
    http.patch("/v1/topics/" + topic, "{'partitions':3}").expect(200);
    generations.add(generation(first));
    second.leave();
    generations.add(generation(first));

    assertThat(generations).isSorted().doesNotHaveDuplicates();
    assertThat(first.partitions()).containsExactly(0, 1, 2);
  }

  @Test
  void stickyMovesOnlyWhatTheNewMemberNeeds() {
    topicWith(6, 0);
    TestConsumer first = member();
    TestConsumer second = member();
    List<Integer> ofFirst = first.partitions();
    List<Integer> ofSecond = second.partitions();

    assertThat(member().partitions()).hasSize(2);

    assertThat(first.partitions()).hasSize(2).isSubsetOf(ofFirst);
    assertThat(second.partitions()).hasSize(2).isSubsetOf(ofSecond);
  }

  @Test
  void rangeGivesEachMemberAdjacentPartitions() {
    topicWith(5, 0);

    assertThat(List.of(member("'assignor':'range'"), member("'assignor':'range'")))
        .map(TestConsumer::partitions)
        .containsExactlyInAnyOrder(List.of(0, 1, 2), List.of(3, 4));
  }

  @Test
  void roundRobinDealsPartitionsInTurn() {
    topicWith(5, 0);

    assertThat(List.of(member("'assignor':'roundRobin'"), member("'assignor':'ROUNDROBIN'")))
        .map(TestConsumer::partitions)
        .containsExactlyInAnyOrder(List.of(0, 2, 4), List.of(1, 3));
  }

  @Test
  void aGroupHasOneAssignor() {
    member("'assignor':'range'");

    member().created().has("/assignor", "'range'");
    TestResponse refusal =
        http.post(
            "/v1/consumers", "{'group':'%s','topics':['%s'],'assignor':'sticky'}", group, topic);

    refusal.refused(409, "subscription-conflict").saying("range");
  }

  @ParameterizedTest
  @ValueSource(strings = {"sticky", "range", "roundRobin"})
  void aMemberGetsOnlyTopicsItSubscribedTo(String assignor) {
    topicWith(2, 0);
    String other = unique("other");
    http.createTopic(other, 3);

    TestConsumer first = member("'assignor':'" + assignor + "'");
    TestConsumer second = inGroup("'topics':['" + other + "']");

    assertThat(first.describe().strings("assignment", "topic")).containsExactly(topic, topic);
    assertThat(second.describe().strings("assignment", "topic"))
        .containsExactly(other, other, other);
  }

  @Test
  void aPartitionWhoseDeliveriesAreCommittedMovesAtOnce() {
    topicWith(2, 2);
    TestConsumer first = member();
    first.poll();
    first.commit();

    TestConsumer second = member();

    assertThat(second.created().at("/assignment").size()).isEqualTo(1);
    second.created().has("/assignment/0/position", "2");
    first.heartbeat().has("/revoking", "[]");
  }

  @Test
  void aPartitionInMidBatchStopsAndMovesWithTheCommitWhileTheOtherFlows() {
    PendingHandover handover = beginHandover();
    int moving = handover.moving();
    assertThat(handover.owner().partitions()).containsExactly(0, 1);
    assertThat(handover.heir().partitions()).isEmpty();
    http.get(groupPath).has("/state", "'rebalancing'");

    http.fill(topic, moving, 7, 8);
    http.fill(topic, 1 - moving, 8, 9);
    assertThat(handover.owner().poll().has("/revoking", partitionList(moving)).values())
        .containsExactly(8);
    handover.owner().commit().lacks("/lost");

    assertThat(handover.heir().poll().values()).containsExactly(7);
    assertThat(handover.owner().partitions()).containsExactly(1 - moving);
    http.get(groupPath).has("/state", "'stable'");
  }

  @Test
  void aWaitingPollReturnsOnceToSayThatAPartitionMustMove() {
    topicWith(2, 1);
    TestConsumer owner = member();
    owner.poll();
    var poll = waiting(owner.pollWith(LONG_WAIT));

    member();

    assertThat(promptly(poll).has("/records", "[]").at("/revoking").size()).isEqualTo(1);
    var next = waiting(owner.pollWith(LONG_WAIT));
    owner.leave();
    promptly(next);
  }

  @Test
  void aPartitionMovesWhenItsDeliveriesAreDropped() {
    PendingHandover handover = beginHandover();

    handover.owner().seek("{'to':'committed'}").expect(200);

    assertThat(handover.heir().poll().values()).containsExactly(100 * handover.moving());
  }

  @Test
  void anOwnerThatLeavesWakesTheWaitingHeir() {
    PendingHandover handover = beginHandover();
    handover.heir().poll();
    var poll = waiting(handover.heir().pollWith(LONG_WAIT));

    handover.owner().leave();

    assertThat(promptly(poll).values()).containsExactlyInAnyOrder(0, 100);
  }

  @Test
  void afterTheHandoverTimeoutAPartitionMovesAtItsOwnersNextPollAndIsReportedLost() {
    PendingHandover handover = beginHandover("'handoverTimeoutMs':200");
    TestConsumer owner = handover.owner();
    eventually()
        .during(Duration.ofMillis(300))
        .untilAsserted(() -> assertThat(owner.partitions()).containsExactly(0, 1));

    owner.poll();

    assertThat(handover.heir().poll().values()).containsExactly(100 * handover.moving());
    owner.commit().has("/lost", partitionList(handover.moving()));
    assertThat(committed()).isEqualTo(Map.of(1 - handover.moving(), 1));
  }

  /** A second member joins while the first has a record of each of two partitions in hand. */
  private PendingHandover beginHandover(String... ownerOptions) {
    topicWith(2, 1);
    TestConsumer owner = member(ownerOptions);
    assertThat(owner.poll().values()).hasSize(2);
    TestConsumer heir = member();
    List<Integer> revoking = owner.heartbeat().expect(200).ints("revoking", "partition");
    assertThat(revoking).hasSize(1);
    return new PendingHandover(owner, heir, revoking.get(0));
  }

  private record PendingHandover(TestConsumer owner, TestConsumer heir, int moving) {}
}
