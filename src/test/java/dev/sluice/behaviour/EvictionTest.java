package dev.sluice.behaviour;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.ConsumerTestBase;
import dev.sluice.testkit.client.TestConsumer;
import dev.sluice.testkit.client.TestResponse;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class EvictionTest extends ConsumerTestBase {
  private static final String SHORT_SESSION = "'sessionTimeoutMs':700";
  private static final String SHORT_INTERVAL = "'maxPollIntervalMs':700";
  private static final Duration BEYOND_THE_TIMEOUT = Duration.ofSeconds(1);

  @Test
  void aMemberThatIsEvictedAndJoinsAgainStartsFromItsCommit() {
    topicWith(1, 5);
    TestConsumer first = member(SHORT_SESSION);
    first.poll(2);
    first.commit();
    first.poll(2);

    eventually().until(() -> memberIds().isEmpty());

    first.post("commit", "{}").refused(410, "consumer-evicted").has("/reason", "'session-timeout'");
    assertThat(member().poll().values()).containsExactly(2, 3, 4);
  }

  @Test
  void theOthersKeepReceivingWhileOneMemberIsDeadAndAnotherJoins() {
    topicWith(4, 0);
    TestConsumer survivor = member();
    TestConsumer dead = member("'sessionTimeoutMs':600000");
    http.fill(topic, dead.partitions().get(0), 0, 1);
    http.fill(topic, dead.partitions().get(1), 1, 2);
    assertThat(dead.poll().values()).hasSize(2);

    member();

    List<Integer> held = survivor.partitions();
    held.forEach(partition -> http.fill(topic, partition, 7, 8));
    assertThat(survivor.poll().ints("records", "partition"))
        .isNotEmpty()
        .containsExactlyInAnyOrderElementsOf(held);
  }

  @Test
  void aWaitingMemberReceivesWhatADeadOneHadInHand() {
    topicWith(1, 2);
    TestConsumer dead = member(SHORT_SESSION, "'autoCommit':true", "'autoCommitIntervalMs':1");
    assertThat(dead.poll().values()).containsExactly(0, 1);
    TestConsumer heir = member();
    heir.poll();

    assertThat(promptly(heir.pollWith(LONG_WAIT)).values()).containsExactly(0, 1);
  }

  @Test
  void heartbeatsKeepAMemberUntilItHasNotPolledForTooLong() {
    topicWith(1, 0);
    long start = System.nanoTime();
    TestConsumer consumer = member(SHORT_SESSION, "'maxPollIntervalMs':1200");

    TestResponse last = eventually().until(consumer::heartbeat, reply -> reply.status() != 200);

    last.refused(410, "consumer-evicted").has("/reason", "'poll-interval'");
    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(1_190));
  }

  @Test
  void neitherClockRunsWhileAPollWaits() {
    topicWith(1, 0);
    TestConsumer consumer = member(SHORT_SESSION, SHORT_INTERVAL);
    consumer.poll();

    consumer.pollWith("'waitMs':" + BEYOND_THE_TIMEOUT.toMillis()).join().expect(200);

    consumer.heartbeat().expect(200);
  }

  @Test
  void theTimeoutsDoNotApplyToAConsumerThatAssignsByHand() {
    topicWith(1, 1);
    TestConsumer consumer = holderOf(0, SHORT_SESSION, SHORT_INTERVAL);

    http.read(topic, 0, "offset=1&waitMs=" + BEYOND_THE_TIMEOUT.toMillis()).expect(200);

    assertThat(consumer.poll().values()).containsExactly(0);
  }
}
