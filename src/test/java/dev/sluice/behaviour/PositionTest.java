package dev.sluice.behaviour;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.ConsumerTestBase;
import dev.sluice.testkit.client.TestConsumer;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Where a consumer starts, and how its position moves other than by reading. */
class PositionTest extends ConsumerTestBase {
  private static final String LATEST = "'autoOffsetReset':'latest'";
  private static final String NONE = "'autoOffsetReset':'none'";

  @Test
  void startingAtTheEndIsStoredAtOnceSoThatASuccessorMissesNothing() {
    topicWith(1, 3);
    TestConsumer first = member(LATEST);
    assertThat(committed()).isEqualTo(Map.of(0, 3));
    first.leave();

    http.fill(topic, 0, 3, 5);

    assertThat(member(LATEST).poll().values()).containsExactly(3, 4);
  }

  @Test
  void aPartitionCreatedAfterTheSubscriptionStartsAtItsBeginning() {
    topicWith(1, 3);
    TestConsumer consumer = member(LATEST);

    http.patch("/v1/topics/" + topic, "{'partitions':2}").expect(200);
    http.fill(topic, 1, 100, 102);

    assertThat(consumer.poll().values()).containsExactly(100, 101);
  }

  @Test
  void withNoResetAPollFailsUntilThereIsAPosition() {
    topicWith(1, 3);
    TestConsumer consumer = member(NONE);

    consumer.pollFrom(consumer.cursor()).refused(409, "no-committed-offset");
    consumer.seek(offsets(0, 1)).expect(200);

    assertThat(consumer.poll().values()).containsExactly(1, 2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"earliest", "latest"})
  void removedRecordsAreReportedUntilTheReportIsAcknowledged(String reset) {
    topicWith(1, 6);
    http.put(groupPath + "/offsets", offsets(0, 1)).expect(200);
    http.deleteRecords(topic, 0, 4);
    TestConsumer consumer = member("'autoOffsetReset':'" + reset + "'");
    String before = consumer.cursor();
    String skipped = "[{'topic':'" + topic + "','partition':0,'from':1,'to':4}]";

    assertThat(consumer.poll().has("/skipped", skipped).values()).containsExactly(4, 5);
    assertThat(consumer.pollFrom(before).has("/skipped", skipped).values()).containsExactly(4, 5);
    consumer.poll().lacks("/skipped");
  }

  @Test
  void withNoResetRemovedRecordsFailThePoll() {
    topicWith(1, 6);
    http.put(groupPath + "/offsets", offsets(0, 1)).expect(200);
    http.deleteRecords(topic, 0, 4);
    TestConsumer consumer = member(NONE);

    consumer
        .pollFrom(consumer.cursor())
        .refused(422, "offset-out-of-range")
        .has("/logStartOffset", "4");
  }

  @Test
  void aNewGroupHasSkippedNothingInALogThatStartsLate() {
    topicWith(1, 3);
    http.deleteRecords(topic, 0, 2);

    assertThat(member().poll().lacks("/skipped").values()).containsExactly(2);
  }

  @Test
  void aCursorIntoADeletedTopicDoesNotCountInItsSuccessor() {
    topicWith(1, 3);
    TestConsumer consumer = member();
    consumer.poll();
    http.delete("/v1/topics/" + topic).expect(204);
    http.createTopic(topic, 1);
    http.fill(topic, 0, 10, 15);

    assertThat(consumer.post("commit", "{'cursor':'%s'}", consumer.cursor()).status())
        .isIn(200, 409);

    assertThat(committed()).doesNotContainValue(3);
    assertThat(consumer.poll().values()).containsExactly(10, 11, 12, 13, 14);
  }

  @Test
  void aSeekGoesToAnOffsetEitherEndOrTheCommit() {
    topicWith(1, 4);
    TestConsumer consumer = member();
    consumer.poll(1);
    consumer.commit();

    consumer.seek(offsets(0, 3)).has("/assignment/0/position", "3");
    assertThat(consumer.poll().values()).containsExactly(3);
    consumer.seek("{'to':'earliest'}").expect(200);
    assertThat(consumer.poll().values()).containsExactly(0, 1, 2, 3);
    consumer.seek("{'to':'committed'}").expect(200);
    assertThat(consumer.poll(1).values()).containsExactly(1);
    consumer.seek("{'to':'latest'}").expect(200);
    http.fill(topic, 0, 4, 5);
    assertThat(consumer.poll().values()).containsExactly(4);

    assertThat(committed()).as("a seek commits nothing").isEqualTo(Map.of(0, 1));
  }

  @Test
  void aSeekGoesToATime() {
    topicWith(1, 2);
    Instant later = Instant.now().plusSeconds(600);
    http.produce(topic, "{'value':2,'timestamp':%s}", later.toEpochMilli()).expect(200);
    TestConsumer consumer = member();

    consumer.seek("{'time':'%s'}", later.minusSeconds(1)).expect(200);

    assertThat(consumer.poll().values()).containsExactly(2);
  }

  @Test
  void aSeekMovesOnlyThePartitionsItNames() {
    topicWith(2, 2);
    TestConsumer consumer = member();
    consumer.poll();
    consumer.poll();

    consumer.seek("{'to':'earliest','partitions':" + partitionList(1) + "}").expect(200);

    assertThat(consumer.poll().values()).containsExactly(100, 101);
  }

  @Test
  void aSeekWithTheCursorDoesNotAcknowledgeABatchThatWasLost() {
    topicWith(2, 2);
    TestConsumer consumer = member();
    String received = consumer.cursor();
    assertThat(consumer.poll().values()).hasSize(4);

    consumer
        .seek("{'to':'latest','partitions':" + partitionList(1) + ",'cursor':'%s'}", received)
        .expect(200);

    assertThat(consumer.poll().values()).containsExactly(0, 1);
  }

  @Test
  void aCursorFromBeforeASeekCannotBeCommittedAndPollsFromTheSoughtPosition() {
    topicWith(1, 4);
    TestConsumer consumer = member();
    String before = consumer.poll().cursor();

    assertThat(consumer.seek(offsets(0, 2)).cursor()).isNotEqualTo(before);

    consumer.post("commit", "{'cursor':'%s'}", before).refused(409, "stale-cursor");
    assertThat(consumer.pollFrom(before).values()).containsExactly(2, 3);
  }

  @Test
  void aSeekHoldsThroughARewindUntilTheNextCommit() {
    topicWith(1, 5);
    TestConsumer consumer = member();
    consumer.seek(offsets(0, 2)).expect(200);
    consumer.poll();

    assertThat(consumer.pollFrom("never-issued").values()).containsExactly(2, 3, 4);
    consumer.post("commit", offsets(0, 4)).expect(200);
    assertThat(consumer.pollFrom("never-issued").values()).containsExactly(4);
  }

  @Test
  void aSeekEndsAWaitingPoll() {
    topicWith(1, 2);
    TestConsumer consumer = member();
    consumer.poll();
    var poll = waiting(consumer.pollWith(LONG_WAIT));

    consumer.seek("{'to':'earliest'}").expect(200);

    promptly(poll).refused(409, "poll-superseded");
    assertThat(consumer.poll().values()).containsExactly(0, 1);
  }

  @Test
  void aSeekThatCannotBeMadeMovesNothing() {
    topicWith(2, 2);
    TestConsumer consumer = holderOf(0);

    consumer.seek(offsets(0, 3)).refused(422, "offset-out-of-range");
    consumer
        .seek("{'offsets':[" + offset(0, 1) + "," + offset(1, 1) + "]}")
        .refused(409, "partition-not-assigned");
    consumer.seek("{}").refused(400, "invalid-request");

    assertThat(consumer.poll().values()).containsExactly(0, 1);
  }
}
