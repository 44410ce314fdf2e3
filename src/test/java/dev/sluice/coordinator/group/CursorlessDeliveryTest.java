package dev.sluice.coordinator.group;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.engine.ConsumerOptions;
import dev.sluice.engine.Consumers.Delivery;
import dev.sluice.engine.Consumers.Seek;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.RecordSlice;
import dev.sluice.engine.Subscription;
import dev.sluice.engine.TopicPartition;
import dev.sluice.testkit.ConsumerOptionsBuilder;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * A consumer that acknowledges implicitly has no cursor, so the fate of its response stands in for
 * one.
 */
class CursorlessDeliveryTest {
  private static final String ID = "a";
  private static final Subscription ORDERS = new Subscription.ByName(List.of("orders"));
  private static final TopicPartition READ = new TopicPartition("orders", 0);
  private static final TopicPartition EMPTY = new TopicPartition("orders", 1);

  private final GroupHarness host = new GroupHarness();
  private String cursor;

  /** The requests that acknowledge. */
  enum NextRequest {
    POLL,
    COMMIT,
    DELETE
  }

  @BeforeEach
  void deliverThreeRecords() {
    host.growTopic("orders", 2);
    host.produce(host.logs.partition(READ), 3);
    var implicit =
        new ConsumerOptions.Extension(
            Set.of(ConsumerOptions.Behavior.IMPLICIT_ACKNOWLEDGEMENT), 0, 1, "");
    var options =
        new ConsumerOptionsBuilder().name("one").autoCommit(true).build().withExtension(implicit);
    host.run(g -> g.membership.join(ID, options, ORDERS, host.now));
    cursor = poll().cursor();
    host.pass(ConsumerOptionsBuilder.AUTO_COMMIT_MS);
  }

  @ParameterizedTest
  @EnumSource
  void aDeliveryThatWasSentIsAcknowledged(NextRequest request) {
    markSent();

    assertThat(committedAfter(request)).isEqualTo(3);
  }

  @ParameterizedTest
  @EnumSource
  void aDeliveryThatWasNotSentIsNot(NextRequest request) {
    assertThat(committedAfter(request)).isZero();
  }

  @ParameterizedTest
  @EnumSource
  void aDeliveryCanBeTakenBackAfterItWasSentWhateverCameBetween(NextRequest request) {
    markSent();
    host.run(g -> g.membership.change(ID, ORDERS, host.now));
    host.run(
        g ->
            g.seeks.seek(
                ID,
                null,
                new Seek.ToOffsets(List.of(new PartitionOffset(EMPTY, 0))),
                Map.of(),
                host.now));

    takeBack();

    assertThat(committedAfter(request)).isZero();
  }

  @Test
  void aSeekElsewhereRepeatsNothingThatWasSent() {
    markSent();

    host.run(
        g ->
            g.seeks.seek(
                ID,
                null,
                new Seek.ToOffsets(List.of(new PartitionOffset(EMPTY, 0))),
                Map.of(),
                host.now));

    assertThat(poll().slices()).isEmpty();
  }

  @Test
  void newsOfAnEarlierDeliveryDoesNotTouchALaterOne() {
    assertThat(poll().slices()).extracting(RecordSlice::fromOffset).containsExactly(0L);
    markSent();
    Delivery third = poll();
    assertThat(third.slices()).extracting(RecordSlice::fromOffset).containsExactly(0L);

    host.run(g -> g.polls.markSent(ID, third.cursor(), host.now));
    takeBack();

    assertThat(poll().slices()).isEmpty();
  }

  private long committedAfter(NextRequest request) {
    switch (request) {
      case POLL -> poll();
      case COMMIT -> host.run(g -> g.commits.cursor(ID, null, host.now));
      case DELETE ->
          host.run(g -> g.membership.leave(ID, g.views.consumer(ID, host.now).cursor(), host.now));
    }
    return host.offsets.get(host.logs.partition(READ).id).offset();
  }

  private Delivery poll() {
    PollState poll = host.call(g -> g.polls.begin(ID, null, true, host.now));
    return host.attempt(poll, 10, true);
  }

  private void markSent() {
    host.run(g -> g.polls.markSent(ID, cursor, host.now));
  }

  private void takeBack() {
    host.run(g -> g.polls.redeliver(ID, cursor, host.now));
  }
}
