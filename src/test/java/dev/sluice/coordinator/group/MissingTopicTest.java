package dev.sluice.coordinator.group;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.coordinator.group.FakeTopicLookup.FakeTopicLog;
import dev.sluice.engine.ConsumerOptions.OffsetReset;
import dev.sluice.engine.Consumers.Position;
import dev.sluice.engine.Groups.PartitionProgress;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.Subscription;
import dev.sluice.testkit.ConsumerOptionsBuilder;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A listing that lags must cost no offset. The group has committed 2 of 5 in two partitions. */
class MissingTopicTest {
  private static final String ORDERS = "orders";

  private final GroupHarness host = new GroupHarness();
  private FakeTopicLog orders;

  @BeforeEach
  void commit() {
    orders = commitInNewTopic(ORDERS, 2);
  }

  @Test
  void offsetsAreNotShownWhileTheirTopicIsMissingAndCountAgainWhenItIsBack() {
    list(ORDERS, null);
    assertThat(committed()).isEmpty();

    list(ORDERS, orders);

    assertThat(committed()).containsExactly(2L, 2L);
    assertThat(host.offsets).hasSize(2);
  }

  @Test
  void theyOutlastARestartAtWhichTheTopicIsMissing() {
    host.logs.showInstead(ORDERS, null);
    host.restart();
    host.restart();

    list(ORDERS, orders);

    assertThat(committed()).containsExactly(2L, 2L);
  }

  @Test
  void theyOutlastARestartAtWhichAPartitionIsMissing() {
    host.logs.showInstead(
        ORDERS, new FakeTopicLog(orders.id(), ORDERS, orders.partitions().subList(0, 1)));
    host.restart();

    list(ORDERS, orders);

    assertThat(committed()).containsExactly(2L, 2L);
  }

  @Test
  void anotherTopicOfTheNameNeitherGetsThemNorErasesThem() {
    list(ORDERS, new FakeTopicLog(new UUID(1, 1), ORDERS, orders.partitions()));
    assertThat(committed()).isEmpty();

    list(ORDERS, orders);

    assertThat(committed()).containsExactly(2L, 2L);
  }

  @Test
  void aConsumerThatSeesTheTopicBeforeItsGroupIsToldStartsAtThem() {
    list(ORDERS, null);
    host.logs.showInstead(ORDERS, orders);

    assertThat(join()).map(Position::position).containsExactly(2L, 2L);
  }

  @Test
  void noTransactionCommitsWhatWillBeDeliveredAgain() {
    join();
    PollState poll = host.call(g -> g.polls.begin("a", null, false, host.now));
    String cursor = host.attempt(poll, 10, true).cursor();

    list(ORDERS, null);

    assertThatThrownBy(() -> host.run(g -> g.commits.checkTransaction("a", cursor, host.now)))
        .hasMessageContaining("uncommitted deliveries");
  }

  @Test
  void deletingTheGroupErasesThem() {
    list(ORDERS, null);
    assertThat(host.offsets).hasSize(2);

    host.run(g -> g.admin.delete(host.now));

    assertThat(host.offsets).isEmpty();
  }

  @Test
  void beyondTheLimitTheLongestMissingGoAfterTheirGrace() {
    FakeTopicLog wide = commitInNewTopic("wide", GroupOffsets.MISSING_KEPT);
    list(ORDERS, null);
    list("wide", null);

    host.pass(GroupOffsets.MISSING_GRACE_MS - 1);
    host.growTopic("other", 1);
    assertThat(host.offsets).hasSize(GroupOffsets.MISSING_KEPT + 2);
    host.pass(1);
    host.growTopic("other", 2);

    assertThat(host.offsets.keySet())
        .hasSize(GroupOffsets.MISSING_KEPT)
        .allMatch(partition -> partition.topicId().equals(wide.id()));
  }

  private FakeTopicLog commitInNewTopic(String name, int partitions) {
    host.growTopic(name, partitions);
    FakeTopicLog log = host.logs.find(name);
    log.partitions().forEach(partition -> host.produce(partition, 5));
    var offsets = log.partitions().stream().map(p -> new PartitionOffset(p.name, 2, null)).toList();
    host.run(g -> g.admin.reset(offsets, false, host.now));
    return log;
  }

  private void list(String name, @Nullable FakeTopicLog log) {
    host.logs.showInstead(name, log);
    host.run(g -> g.topicsChanged(List.of(name), host.now));
  }

  private List<Position> join() {
    var options = new ConsumerOptionsBuilder().reset(OffsetReset.LATEST).build();
    var interest = new Subscription.ByName(List.of(ORDERS));
    return host.call(g -> g.membership.join("a", options, interest, host.now)).assignment();
  }

  private List<Long> committed() {
    return host.call(g -> g.views.description(host.now)).offsets().stream()
        .map(PartitionProgress::committed)
        .toList();
  }
}
