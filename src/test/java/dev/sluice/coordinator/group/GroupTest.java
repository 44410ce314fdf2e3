package dev.sluice.coordinator.group;

import static dev.sluice.testkit.ConsumerOptionsBuilder.HANDOVER_MS;
import static dev.sluice.testkit.ConsumerOptionsBuilder.SESSION_MS;
import static dev.sluice.testkit.RefusalAssertions.refusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.engine.ConsumerOptions.Assignor;
import dev.sluice.engine.ConsumerOptions.OffsetReset;
import dev.sluice.engine.Consumers.ConsumerInfo;
import dev.sluice.engine.Consumers.Delivery;
import dev.sluice.engine.Consumers.Position;
import dev.sluice.engine.Consumers.PositionReset;
import dev.sluice.engine.Consumers.Seek;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.RecordSlice;
import dev.sluice.engine.Subscription;
import dev.sluice.engine.TopicPartition;
import dev.sluice.testkit.ConsumerOptionsBuilder;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Scenarios that need exact times, or orders of events that HTTP cannot arrange. */
class GroupTest {
  private static final Subscription ORDERS = new Subscription.ByName(List.of("orders"));
  private static final TopicPartition FIRST = new TopicPartition("orders", 0);
  private static final TopicPartition SECOND = new TopicPartition("orders", 1);

  private final GroupHarness host = new GroupHarness();

  /** The cursor of each consumer's last poll. */
  private final Map<String, String> received = new HashMap<>();

  @BeforeEach
  void twoPartitionsOfThreeRecords() {
    host.growTopic("orders", 2);
    host.logs.partitions().forEach(partition -> host.produce(partition, 3));
  }

  @Test
  void aRequestAtTheDeadlineFindsItsConsumerEvictedEvenIfTheTimerIsLate() {
    join("a");
    host.now += SESSION_MS;

    expect(ErrorCode.CONSUMER_EVICTED, g -> g.views.heartbeat("a", host.now));
  }

  @Test
  void neitherClockRunsWhileAPollWaitsAndBothStartWhenItIsAbandoned() {
    join("a");
    PollState poll = begin("a");
    host.pass(60_000);
    host.run(g -> g.polls.abandon(poll, host.now));

    host.pass(SESSION_MS - 1);
    assertThat(host.evictions).isEmpty();
    host.pass(1);
    assertThat(host.evictions).containsEntry("a", EvictionReason.SESSION_TIMEOUT);
  }

  @Test
  void aConsumerWithPartitionsTakenByHandIsEvictedOnlyAfterAnIdleHour() {
    join("a", new ConsumerOptionsBuilder(), new Subscription.Manual(List.of(FIRST)));

    host.pass(Duration.ofHours(1).toMillis() - 1);
    assertThat(host.evictions).isEmpty();
    host.pass(1);
    assertThat(host.evictions).containsEntry("a", EvictionReason.IDLE);
  }

  @Test
  void aPartitionStaysWithABusyOwnerPastTheTimeoutUntilItPolls() {
    join("a");
    poll("a");
    join("b");

    host.pass(HANDOVER_MS + 1);
    assertThat(held("b")).isEmpty();
    poll("a");

    assertThat(held("b")).containsExactly(SECOND);
    assertThat(host.call(g -> g.commits.cursor("a", received.get("a"), host.now)).lost())
        .containsExactly(SECOND);
  }

  @Test
  void aHandoverTimesOutDuringAWaitingPollThatHasWarnedOnce() {
    join("a");
    poll("a");
    join("b");
    assertThat(poll("a", false).revoking()).containsExactly(SECOND);
    assertThat(poll("a", false)).isNull();

    host.pass(HANDOVER_MS - 1);
    assertThat(held("b")).isEmpty();
    host.pass(1);
    assertThat(held("b")).containsExactly(SECOND);
  }

  @Test
  void aHandoverIsCalledOffWhenTheNewcomerLeaves() {
    join("a");
    poll("a");
    join("b");
    host.produce(host.logs.partition(SECOND), 1);
    assertThat(poll("a").slices()).isEmpty();

    host.run(g -> g.membership.leave("b", null, host.now));

    assertThat(poll("a").slices()).extracting(RecordSlice::fromOffset).containsExactly(3L);
  }

  @Test
  void recordsReadFromAPartitionThatMovesMeanwhileAreNotDelivered() {
    join("a");
    PollState poll = begin("a");
    List<PollState.CompletedRead> fetched = host.read(poll, 10);

    join("b");

    assertThat(host.call(g -> g.polls.deliver(poll, fetched, true, host.now)).slices())
        .extracting(RecordSlice::partition)
        .containsExactly(FIRST);
  }

  @Test
  void aPollAndACommitTouchOnlyThePartitionsThatHaveNews() {
    host.growTopic("orders", 1_000);
    join("a");
    poll("a");
    host.run(g -> g.commits.cursor("a", received.get("a"), host.now));
    var busy = new TopicPartition("orders", 700);
    host.produce(host.logs.partition(busy), 2);

    assertThat(host.read(begin("a"), 10)).hasSize(1);
    poll("a");

    assertThat(host.call(g -> g.commits.cursor("a", received.get("a"), host.now)).offsets())
        .containsExactly(new PartitionOffset(busy, 2));
  }

  @Test
  void aPartitionBornJustBeforeACrashStillStartsAtItsBeginning() {
    join("a", new ConsumerOptionsBuilder().reset(OffsetReset.LATEST), ORDERS);
    host.logs.grow("orders", 3);
    host.produce(host.logs.partition(new TopicPartition("orders", 2)), 5);

    host.restart();

    assertThat(describe("a").assignment())
        .extracting(Position::position)
        .containsExactly(3L, 3L, 0L);
  }

  @ParameterizedTest
  @EnumSource
  void aRestartMovesNothingAndKeepsSeeks(Assignor assignor) {
    for (String id : List.of("c", "b", "a")) {
      join(id, new ConsumerOptionsBuilder().assignor(assignor), ORDERS);
    }
    host.run(
        g ->
            g.seeks.seek(
                "b",
                null,
                new Seek.ToOffsets(List.of(new PartitionOffset(SECOND, 2))),
                Map.of(),
                host.now));

    host.restart();

    assertThat(describe("b").assignment()).containsExactly(new Position(SECOND, 2L));
    assertThat(host.generation).isEqualTo(3);
  }

  @Test
  void aRefusedNamesakeReplacesNobody() {
    join("a", new ConsumerOptionsBuilder().name("worker"), ORDERS);
    join("b");

    assertThatThrownBy(
            () ->
                join(
                    "c",
                    new ConsumerOptionsBuilder().name("worker").assignor(Assignor.RANGE),
                    ORDERS))
        .hasMessageContaining("sticky");

    assertThat(held("a")).containsExactly(FIRST);
  }

  @Test
  void anAutoCommitDoesNotTakeBackAnOffsetCommittedAhead() {
    join("a", new ConsumerOptionsBuilder().autoCommit(true), ORDERS);
    host.run(g -> g.commits.offsets("a", List.of(new PartitionOffset(FIRST, 2)), host.now));

    host.run(g -> g.membership.leave("a", null, host.now));

    assertThat(host.offsets.get(host.logs.partition(FIRST).id).offset()).isEqualTo(2);
  }

  @Test
  void aTransactionNeedsTheNewestCursor() {
    String older = join("a").cursor();
    host.run(g -> g.commits.checkTransaction("a", older, host.now));

    poll("a");

    expect(ErrorCode.STALE_CURSOR, g -> g.commits.checkTransaction("a", older, host.now));
  }

  @Test
  void aTransactionIsRefusedAfterALossUntilTheConsumerSeeksToCommitted() {
    join("a");
    poll("a");
    join("b");
    host.pass(HANDOVER_MS);
    String cursor = poll("a").cursor();

    expect(ErrorCode.STALE_CURSOR, g -> g.commits.checkTransaction("a", cursor, host.now));

    ConsumerInfo view =
        host.call(
            g -> g.seeks.seek("a", null, new Seek.ToCommitted(List.of()), Map.of(), host.now));
    host.run(g -> g.commits.checkTransaction("a", view.cursor(), host.now));
    assertThat(view.assignment()).containsExactly(new Position(FIRST, 0L));
  }

  @Test
  void aTransactionIsRefusedWithAutoCommitOrASharedPartition() {
    var byHand = new Subscription.Manual(List.of(FIRST));
    String manual = join("a", new ConsumerOptionsBuilder(), byHand).cursor();
    String automatic = join("b", new ConsumerOptionsBuilder().autoCommit(true), byHand).cursor();

    expect(ErrorCode.SUBSCRIPTION_CONFLICT, g -> g.commits.checkTransaction("a", manual, host.now));
    expect(ErrorCode.INVALID_REQUEST, g -> g.commits.checkTransaction("b", automatic, host.now));
  }

  @Test
  void theTopicsThatAGroupLastReadOutliveARestartAndGrow() {
    join("a");
    host.run(g -> g.membership.leave("a", null, host.now));

    host.restart();
    host.growTopic("orders", 3);
    host.produce(host.logs.partition(new TopicPartition("orders", 2)), 1);

    assertThat(lag()).isEqualTo(7);
  }

  @Test
  void theLagOfAGroupStoredWithoutItsTopicsIsUnknownUntilItReadsOne() {
    join("a");
    host.run(g -> g.membership.leave("a", null, host.now));
    host.topics = null;

    host.restart();
    assertThat(lag()).isNull();

    join("b");
    host.run(g -> g.membership.leave("b", null, host.now));
    assertThat(lag()).isEqualTo(6);
  }

  @Test
  void theLagBehindACommitBeyondTheEndIsUnknown() {
    host.run(g -> g.admin.inherit(List.of(new PartitionOffset(FIRST, 50))));

    assertThat(lag()).isNull();
  }

  @ParameterizedTest
  @CsvSource({"EARLIEST,0", "LATEST,3"})
  void aMemberThatStandsBeyondTheEndIsResetForGood(OffsetReset policy, long start) {
    host.run(g -> g.admin.inherit(List.of(new PartitionOffset(FIRST, 50))));
    join("a", new ConsumerOptionsBuilder().reset(policy), ORDERS);

    host.run(g -> g.admin.dropOutOfRange(g.admin.commitsBeyondKnownEnd()));
    assertThat(poll("a").reset()).containsExactly(new PositionReset(FIRST, 50, start));

    host.produce(host.logs.partition(FIRST), 100);
    host.restart();
    assertThat(describe("a").assignment()).contains(new Position(FIRST, start));
  }

  @Test
  void aCommitThatHasChangedSinceItWasFoundOutOfRangeStays() {
    host.run(g -> g.admin.inherit(List.of(new PartitionOffset(FIRST, 50))));
    List<PartitionOffset> found = host.call(g -> g.admin.commitsBeyondKnownEnd());
    host.run(g -> g.admin.reset(List.of(new PartitionOffset(FIRST, 2)), false, host.now));

    host.run(g -> g.admin.dropOutOfRange(found));

    assertThat(join("a").assignment()).contains(new Position(FIRST, 2L));
  }

  private @Nullable Long lag() {
    return host.call(g -> g.views.description(host.now)).lag();
  }

  private ConsumerInfo join(String id) {
    return join(id, new ConsumerOptionsBuilder(), ORDERS);
  }

  private ConsumerInfo join(String id, ConsumerOptionsBuilder options, Subscription interest) {
    return host.call(g -> g.membership.join(id, options.build(), interest, host.now));
  }

  private ConsumerInfo describe(String id) {
    return host.call(g -> g.views.consumer(id, host.now));
  }

  private List<TopicPartition> held(String id) {
    return describe(id).assignment().stream().map(Position::partition).toList();
  }

  private PollState begin(String id) {
    return host.call(g -> g.polls.begin(id, received.get(id), false, host.now));
  }

  private Delivery poll(String id) {
    return poll(id, true);
  }

  private @Nullable Delivery poll(String id, boolean evenIfEmpty) {
    Delivery delivery = host.attempt(begin(id), 10, evenIfEmpty);
    if (delivery != null) {
      received.put(id, delivery.cursor());
    }
    return delivery;
  }

  private void expect(ErrorCode code, Consumer<ConsumerGroup> call) {
    refusal(code, () -> host.run(call));
  }
}
