package dev.sluice.behaviour;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.ConsumerTestBase;
import dev.sluice.testkit.client.TestConsumer;
import java.util.Map;
import org.junit.jupiter.api.Test;

class CommitTest extends ConsumerTestBase {
  private static final String AUTO = "'autoCommit':true";
  private static final String RARELY = "'autoCommitIntervalMs':600000";

  @Test
  void aCommitStopsAfterTheLastRecordDelivered() {
    topicWith(1, 10);
    TestConsumer consumer = member();
    consumer.poll(3);

    consumer.commit().has("/offsets/0/offset", "3").lacks("/lost");

    assertThat(committed()).isEqualTo(Map.of(0, 3));
  }

  @Test
  void aMemberThatLeavesAndJoinsAgainStartsFromItsCommit() {
    topicWith(1, 5);
    TestConsumer first = member();
    first.poll(2);
    first.commit();
    first.poll(2);
    first.leave();

    assertThat(member().poll().values()).containsExactly(2, 3, 4);
  }

  @Test
  void onlyTheNewestAndTheLastAcknowledgedCursorCanBeCommitted() {
    topicWith(1, 5);
    TestConsumer consumer = member();
    String old = consumer.poll(1).cursor();
    String acknowledged = consumer.poll(1).cursor();
    consumer.poll(1);

    consumer.post("commit", "{'cursor':'%s'}", old).refused(409, "stale-cursor");
    assertThat(committed()).isEmpty();
    consumer.post("commit", "{'cursor':'%s'}", acknowledged).expect(200);
    assertThat(committed()).isEqualTo(Map.of(0, 2));
    consumer.commit();
    assertThat(committed()).isEqualTo(Map.of(0, 3));
  }

  @Test
  void aCommitAcknowledgesItsCursorAndCanBeRepeated() {
    topicWith(1, 3);
    TestConsumer consumer = member();
    String before = consumer.cursor();
    consumer.poll(2);

    consumer.commit();
    consumer.commit().has("/offsets/0/offset", "2");

    assertThat(consumer.pollFrom(before).has("/rewound", "true").values()).containsExactly(2);
  }

  @Test
  void offsetZeroIsStoredAsZeroWithItsMetadata() {
    topicWith(1, 3);

    member()
        .post(
            "commit", "{'offsets':[{'topic':'%s','partition':0,'offset':0,'metadata':'é'}]}", topic)
        .expect(200);

    http.get(groupPath).has("/offsets/0/committed", "0").has("/offsets/0/metadata", "'é'");
  }

  @Test
  void anOffsetBeyondTheEndCommitsNothingAndConsumingGoesOn() {
    topicWith(2, 2);
    TestConsumer consumer = member();

    consumer
        .post("commit", "{'offsets':[" + offset(0, 1) + "," + offset(1, 3) + "]}")
        .refused(422, "offset-out-of-range")
        .has("/highWatermark", "2");

    assertThat(committed()).isEmpty();
    assertThat(consumer.poll().values()).containsExactlyInAnyOrder(0, 1, 100, 101);
  }

  @Test
  void anOffsetForAnotherMembersPartitionCommitsNothing() {
    topicWith(2, 2);
    TestConsumer consumer = member();
    member();

    consumer
        .post("commit", "{'offsets':[" + offset(0, 1) + "," + offset(1, 1) + "]}")
        .refused(409, "partition-not-assigned");

    assertThat(committed()).isEmpty();
  }

  @Test
  void withoutAutoCommitLeavingCommitsNothing() {
    topicWith(1, 2);
    TestConsumer consumer = member();

    http.delete(consumer.path() + "?cursor=" + consumer.poll().cursor()).expect(204);

    assertThat(member().poll().values()).containsExactly(0, 1);
  }

  @Test
  void autoCommitStoresWhatIsAcknowledgedAndNeverTheBatchInHand() {
    topicWith(1, 4);
    TestConsumer consumer = member(AUTO, "'autoCommitIntervalMs':1");
    String acknowledged = consumer.poll(2).cursor();

    eventually()
        .untilAsserted(
            () -> {
              assertThat(consumer.pollFrom(acknowledged).values()).containsExactly(2, 3);
              assertThat(committed()).isEqualTo(Map.of(0, 2));
            });
  }

  @Test
  void autoCommitWaitsForItsIntervalButStoresWhatIsAcknowledgedOnLeaving() {
    topicWith(1, 4);
    TestConsumer consumer = member(AUTO, RARELY);
    consumer.poll(1);
    consumer.poll(1);
    assertThat(committed()).isEmpty();

    consumer.leave();

    assertThat(committed()).isEqualTo(Map.of(0, 1));
  }

  @Test
  void leavingWithACursorAcknowledgesIt() {
    topicWith(1, 4);
    TestConsumer consumer = member(AUTO, RARELY);

    http.delete(consumer.path() + "?cursor=" + consumer.poll(3).cursor()).expect(204);

    assertThat(committed()).isEqualTo(Map.of(0, 3));
  }

  @Test
  void autoCommitStoresWhatIsAcknowledgedBeforeAHandover() {
    topicWith(2, 2);
    TestConsumer first = member(AUTO, RARELY);
    first.poll();
    TestConsumer second = member();

    first.poll();

    int moved = second.partitions().get(0);
    assertThat(committed()).containsEntry(moved, 2);
    second.poll().has("/records", "[]");
  }
}
