package dev.sluice.behaviour;

import static dev.sluice.testkit.client.TestProducer.assertRepeats;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.ConsumerTestBase;
import dev.sluice.testkit.OnEmbedded;
import dev.sluice.testkit.OnKafka;
import dev.sluice.testkit.client.TestConsumer;
import dev.sluice.testkit.client.TestJson;
import dev.sluice.testkit.client.TestProducer;
import dev.sluice.testkit.client.TestResponse;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Transactions that read {@link #topic} and write {@link #output}. */
class TransactionsTest extends ConsumerTestBase {
  private final String output = unique("output");
  private final TestProducer producer = TestProducer.open(http, "{}");

  @BeforeEach
  void createTopics() {
    topicWith(1, 3);
    http.createTopic(output, 1);
  }

  @Test
  void recordsAndOffsetsTakeEffectTogetherAndOnce() {
    TestConsumer consumer = member();
    consumer.poll(2);

    TestResponse first = producer.transact(0, committing(consumer));

    first.has("/writes", "[{'topic':'%s','offsets':[{'partition':0,'offset':0}]}]", output);
    first.has("/committed", "[" + offset(0, 2) + "]");
    assertRepeats(producer.transact(0, committing(consumer)), first);
    assertThat(committed()).isEqualTo(Map.of(0, 2));
    assertThat(outputs()).containsExactly(7);
    assertThat(consumer.poll().values()).containsExactly(2);
    producer.transact(0, committing(consumer)).refused(409, "sequence-reused");
  }

  @Test
  void eachWriteHasItsOwnTopicAndFormatsAndMayBeEmpty() {
    String body =
        """
        {'writes':[{'records':[{'value':'NQ=='}],'valueFormat':'base64','topic':'%s'},
        {'topic':'%s','records':[]},{'topic':'%1$s','records':[{'value':6}]}]}""";

    TestResponse first = producer.transact(0, body, output, topic);

    first.has("/writes/1", "{'topic':'%s','offsets':[]}", topic).has("/committed", "[]");
    first.has("/writes/2/offsets", "[{'partition':0,'offset':1}]");
    assertRepeats(producer.transact(0, body, output, topic), first);
    assertThat(outputs()).containsExactly(5, 6);
  }

  @Test
  void aTransactionMayOnlyCommit() {
    TestConsumer consumer = holderOf(0);
    consumer.poll();

    producer.transact(0, "{'writes':[]," + commitOf(consumer) + "}").has("/writes", "[]");

    assertThat(committed()).isEqualTo(Map.of(0, 3));
    assertThat(producer.nextSequence()).isEqualTo(1);
  }

  @Test
  void oneBadWriteLeavesTheOthersTheCursorAndTheSequenceUntouched() {
    TestConsumer consumer = member();
    consumer.poll();
    String body = "{'writes':[" + write(output) + "," + write("missing") + "],%s}";

    producer
        .transact(0, body, TestJson.text(commitOf(consumer)))
        .refused(404, "topic-not-found")
        .has("/field", "'writes[1].topic'")
        .has("/outcome", "'not-written'");

    assertNothingHappened();
    producer.transact(0, committing(consumer)).has("/committed", "[" + offset(0, 3) + "]");
  }

  @Test
  void theSequenceIsJudgedBeforeTheConsumer() {
    TestConsumer consumer = member();
    consumer.poll();
    TestResponse first = producer.transact(0, committing(consumer));
    consumer.leave();

    assertRepeats(producer.transact(0, committing(consumer)), first);
    producer.transact(2, committing(consumer)).refused(409, "out-of-order-sequence");
    producer.transact(1, committing(consumer)).refused(404, "consumer-not-found");
  }

  @Test
  void aCursorThatIsNotTheNewestIsStaleAndASeekRecovers() {
    TestConsumer consumer = member();
    consumer.poll(1);
    String late = committing(consumer);
    consumer.poll(1);

    producer.transact(0, late).refused(409, "stale-cursor");

    assertNothingHappened();
    consumer.seek("{'to':'committed'}").expect(200);
    assertThat(consumer.poll().values()).containsExactly(0, 1, 2);
    producer.transact(0, committing(consumer)).has("/committed", "[" + offset(0, 3) + "]");
  }

  @Test
  void aConsumerThatLostAPartitionWithDeliveriesCannotCommit() {
    TestConsumer consumer = member();
    consumer.poll();
    String other = unique("other");
    http.put(consumer.path() + "/subscription", "{'topics':['%s']}", other).expect(200);

    producer.transact(0, committing(consumer)).refused(409, "stale-cursor");

    assertNothingHappened();
  }

  @Test
  void aReplacedConsumerCannotCommit() {
    TestConsumer zombie = member("'name':'one'");
    zombie.poll();
    member("'name':'one'");

    producer.transact(0, committing(zombie)).refused(410, "consumer-evicted");

    assertNothingHappened();
  }

  @Test
  void aTransactionHandsOverAPartitionThatIsRevoking() {
    http.patch("/v1/topics/" + topic, "{'partitions':2}").expect(200);
    http.fill(topic, 1, 100, 103);
    TestConsumer first = member();
    assertThat(first.poll().values()).hasSize(6);
    TestConsumer second = member();
    assertThat(second.partitions()).isEmpty();

    producer
        .transact(0, committing(first))
        .has("/committed", "[%s,%s]", TestJson.text(offset(0, 3)), TestJson.text(offset(1, 3)));

    eventually().untilAsserted(() -> assertThat(second.partitions()).hasSize(1));
    second.describe().has("/assignment/0/position", "3");
  }

  @Test
  void theConsumerMustNotAutoCommitOrShareAPartition() {
    TestConsumer automatic = holderOf(0, "'autoCommit':true");
    TestConsumer sharing = holderOf(0);
    sharing.poll();

    producer.transact(0, committing(automatic)).expect(400).saying("autoCommit");
    producer.transact(0, committing(sharing)).refused(409, "subscription-conflict");

    assertNothingHappened();
  }

  @Test
  @OnKafka
  void onKafkaEachTransactionLeavesAGapAndCanBeReadOnceItIsAnswered() {
    String second = unique("second");
    http.createTopic(second, 1);
    String body = "{'writes':[" + write(output) + "," + write(second) + "]}";

    for (int sequence = 0; sequence < 15; sequence++) {
      producer.transact(sequence, body).has("/writes/1/offsets/0/offset", "%s", 2 * sequence);

      for (String each : List.of(output, second)) {
        TestResponse read = http.read(each, 0, "").has("/nextOffset", "%s", 2 * sequence + 2);
        assertThat(read.values()).hasSize(sequence + 1);
      }
    }
  }

  @Test
  @OnEmbedded
  void whoeverSeesOneRecordOrTheCommitCanReadAll() {
    String second = unique("second");
    http.createTopic(second, 1);
    http.fill(topic, 0, 3, 25);
    TestConsumer consumer = member();
    String body = "{'writes':[" + write(output) + "," + write(second) + "],%s}";

    var work =
        CompletableFuture.runAsync(
            () -> {
              for (int sequence = 0; sequence < 25; sequence++) {
                consumer.poll(1);
                producer.transact(sequence, body, TestJson.text(commitOf(consumer))).expect(200);
              }
            });

    do {
      int seen = committed().getOrDefault(0, 0);
      int inFirst = outputs().size();
      assertThat(List.of(seen, inFirst, http.read(second, 0, "").values().size())).isSorted();
    } while (!work.isDone());
    work.join();
    assertThat(outputs()).hasSize(25);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {}                                                    | writes
          {'writes':{}}                                         | writes
          {'writes':[],'comit':{}}                              | comit
          {'writes':[1]}                                        | writes[0]
          {'writes':[{'records':[]}]}                           | writes[0].topic
          {'writes':[{'topic':'a b','records':[]}]}             | writes[0].topic
          {'writes':[{'topic':'%s'}]}                           | writes[0].records
          {'writes':[{'topic':'%s','records':[{'key':'k'}]}]}   | writes[0].records[0].value
          {'writes':[],'commit':[]}                             | commit
          {'writes':[],'commit':{'consumer':'c'}}               | commit.cursor
          {'writes':[],'commit':{'consumer':1,'cursor':'c'}}    | commit.consumer
          """)
  void aMalformedBodyNamesItsField(String body, String field) {
    producer.transact(0, body, output).invalid(field);
  }

  @Test
  void aTransactionNeedsAProducer() {
    http.post("/v1/transactions", "{'writes':[]}").invalid("producer");
  }

  private String committing(TestConsumer consumer) {
    return "{'writes':[" + write(output) + "]," + commitOf(consumer) + "}";
  }

  private static String write(String to) {
    return "{'topic':'" + to + "','records':[{'value':7}]}";
  }

  private static String commitOf(TestConsumer consumer) {
    return "'commit':{'consumer':'%s','cursor':'%s'}".formatted(consumer.id(), consumer.cursor());
  }

  private List<Integer> outputs() {
    return http.read(output, 0, "").expect(200).values();
  }

  private void assertNothingHappened() {
    assertThat(outputs()).isEmpty();
    assertThat(committed()).isEmpty();
    assertThat(producer.nextSequence()).isZero();
  }
}
