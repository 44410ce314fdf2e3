package dev.sluice.behaviour;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.ConsumerTestBase;
import dev.sluice.testkit.client.TestConsumer;
import dev.sluice.testkit.client.TestResponse;
import java.util.HashSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PollTest extends ConsumerTestBase {
  @Test
  void theNewestCursorGoesOn() {
    topicWith(1, 4);
    TestConsumer consumer = member();

    assertThat(consumer.poll(2).values()).containsExactly(0, 1);
    assertThat(consumer.poll(2).values()).containsExactly(2, 3);
  }

  @Test
  void aPollWhoseResponseWasLostDeliversTheSameRecordsUnderANewCursor() {
    topicWith(1, 4);
    TestConsumer consumer = member();
    String received = consumer.poll(2).cursor();
    TestResponse lost = consumer.poll();
    TestResponse lostAgain = consumer.pollFrom(received);

    TestResponse repeated = consumer.pollFrom(received).has("/rewound", "false");

    assertThat(repeated.values()).containsExactly(2, 3).isEqualTo(lost.values());
    assertThat(List.of(received, lost.cursor(), lostAgain.cursor(), repeated.cursor()))
        .doesNotHaveDuplicates();
  }

  @Test
  void anyOtherCursorStartsAgainFromTheCommittedOffsets() {
    topicWith(1, 5);
    TestConsumer consumer = member();
    consumer.poll(1);
    consumer.commit();
    String old = consumer.poll(1).cursor();
    consumer.poll(1);
    consumer.poll(1);

    for (String other : List.of(old, "never-issued")) {
      assertThat(consumer.pollFrom(other).has("/rewound", "true").values())
          .containsExactly(1, 2, 3, 4);
    }
  }

  @Test
  void aRewindIsReportedUntilItIsAcknowledged() {
    topicWith(1, 2);
    TestConsumer consumer = member();
    String acknowledged = consumer.poll(1).cursor();
    consumer.poll(1);
    consumer.pollFrom("never-issued").has("/rewound", "true");

    assertThat(consumer.pollFrom(acknowledged).has("/rewound", "true").values())
        .containsExactly(0, 1);
    consumer.poll().has("/rewound", "false");
  }

  @Test
  void aPollThatChangesNothingRepeatsTheCursor() {
    topicWith(1, 1);
    TestConsumer consumer = member();
    String cursor = consumer.poll().cursor();

    assertThat(consumer.poll().has("/records", "[]").cursor()).isEqualTo(cursor);
  }

  @Test
  void theAssignmentIsRepeatedUntilItIsAcknowledgedAndAgainAfterAChange() {
    topicWith(1, 1);
    TestConsumer consumer = member();
    String first = consumer.cursor();

    assertThat(consumer.poll().ints("assignment", "partition")).containsExactly(0);
    assertThat(consumer.pollFrom(first).ints("assignment", "partition")).containsExactly(0);
    consumer.poll().lacks("/assignment");

    http.patch("/v1/topics/" + topic, "{'partitions':2}").expect(200);
    assertThat(consumer.poll().ints("assignment", "partition")).containsExactly(0, 1);
  }

  @Test
  void aByteBudgetBelowTheNextRecordDeliversThatOneRecord() {
    topicWith(1, 0);
    http.fill(topic, 0, 1000, 1002);
    TestConsumer consumer = member();

    assertThat(consumer.pollWith("'maxBytes':1").join().values()).containsExactly(1000);
    assertThat(consumer.pollWith("'maxBytes':1").join().values()).containsExactly(1001);
  }

  @Test
  void partitionsAreTakenInTurnSoNoneStarves() {
    topicWith(3, 50);
    TestConsumer consumer = member();

    var served = new HashSet<Integer>();
    for (int poll = 0; poll < 3; poll++) {
      served.addAll(consumer.poll(2).ints("records", "partition"));
    }

    assertThat(served).containsExactly(0, 1, 2);
  }

  @Test
  void aWaitingPollReturnsWithTheFirstRecord() {
    topicWith(2, 0);
    TestConsumer consumer = member();
    consumer.poll();
    var poll = waiting(consumer.pollWith(LONG_WAIT));

    http.fill(topic, 1, 7, 8);

    assertThat(promptly(poll).values()).containsExactly(7);
  }

  @Test
  void aNewPollEndsTheOneStillWaiting() {
    topicWith(1, 0);
    TestConsumer consumer = member();
    consumer.poll();
    var first = waiting(consumer.pollWith(LONG_WAIT));

    var second = consumer.pollWith(LONG_WAIT);

    promptly(first).refused(409, "poll-superseded");
    http.fill(topic, 0, 7, 8);
    assertThat(promptly(second).values()).containsExactly(7);
  }

  @Test
  void idleLongPollsDoNotDelayAProduce() {
    topicWith(4, 0);
    List<TestConsumer> members = Stream.generate(this::member).limit(4).toList();
    members.forEach(TestConsumer::poll);
    List<CompletableFuture<TestResponse>> polls =
        members.stream().map(each -> each.pollWith(LONG_WAIT)).toList();
    assertWaiting(polls.get(3));
    String other = unique("other");
    http.createTopic(other, 1);

    http.fill(other, 0, 0, 1);

    assertThat(polls).noneMatch(CompletableFuture::isDone);
    members.forEach(TestConsumer::leave);
    assertThat(polls).allSatisfy(poll -> assertThat(promptly(poll).status()).isLessThan(500));
  }

  @Test
  void aWaitAboveTheLimitIsRefused() {
    member().post("poll", "{'waitMs':60001}").refused(422, "limit-exceeded");
  }
}
