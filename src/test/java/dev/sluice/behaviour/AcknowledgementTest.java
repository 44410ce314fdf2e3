package dev.sluice.behaviour;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.ConsumerTestBase;
import dev.sluice.testkit.LossyClients;
import dev.sluice.testkit.LossyClients.DeliveredRecord;
import dev.sluice.testkit.LossyClients.LossyResponse;
import dev.sluice.testkit.client.TestConsumer;
import dev.sluice.testkit.client.TestProducer;
import dev.sluice.testkit.client.TestResponse;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Only a cursor acknowledges, so a lost response loses no record whatever follows it. */
class AcknowledgementTest extends ConsumerTestBase {
  @ParameterizedTest
  @ValueSource(strings = {"'autoCommit':false", "'autoCommit':true"})
  void aPollOrACommitWithoutACursorIsRefusedWhileADeliveryIsUnacknowledged(String option) {
    topicWith(1, 4);
    TestConsumer consumer = member(option);
    assertThat(consumer.post("poll", "{'maxRecords':2}").values()).containsExactly(0, 1);

    consumer.post("poll", "{}").refused(409, "cursor-required").saying("\"cursor\"");
    consumer.post("poll", "").refused(409, "cursor-required");
    consumer.post("commit", "{}").refused(409, "cursor-required");

    http.get(groupPath).has("/lag", "4");
    assertThat(consumer.poll().has("/rewound", "false").values()).containsExactly(0, 1, 2, 3);
  }

  @Test
  void onceADeliveryIsAcknowledgedNoCursorIsNeeded() {
    topicWith(1, 4);
    TestConsumer consumer = member();
    consumer.poll(2);
    consumer.commit();

    consumer.post("commit", "{}").has("/offsets/0/offset", "2");
    assertThat(consumer.post("poll", "{}").values()).containsExactly(2, 3);
  }

  @Test
  void aPollWithoutACursorHearsAgainWhatALostResponseAnnounced() {
    topicWith(1, 0);
    TestConsumer consumer = member();
    consumer.post("poll", "{'cursor':'never-issued','waitMs':0}").has("/rewound", "true");

    consumer
        .post("poll", "{'waitMs':0}")
        .has("/rewound", "true")
        .has("/assignment/0/position", "0");
  }

  @Test
  void theCursorOfADescriptionOrASubscriptionAcknowledgesNothing() {
    topicWith(1, 4);
    TestConsumer consumer = member();
    consumer.poll(1);
    consumer.poll(1);

    String described = consumer.describe().cursor();
    String subscribed =
        http.put(consumer.path() + "/subscription", "{'topics':['%s']}", topic).cursor();

    consumer.post("commit", "{'cursor':'%s'}", described).has("/offsets/0/offset", "1");
    assertThat(consumer.pollFrom(subscribed).has("/rewound", "false").values())
        .containsExactly(1, 2, 3);
  }

  @Test
  void aSeekWithoutACursorHasTheBatchDeliveredAgainWhereItMovesNothing() {
    topicWith(2, 2);
    TestConsumer consumer = member();
    consumer.poll();

    consumer.seek("{'to':'latest','partitions':" + partitionList(1) + "}").expect(200);
    consumer.commit();

    assertThat(committed()).isEqualTo(Map.of(0, 0, 1, 2));
    assertThat(consumer.poll().values()).containsExactly(0, 1);
  }

  @Test
  void aRefusedSeekLeavesTheCursorAsItWas() {
    topicWith(1, 2);
    TestConsumer consumer = member();
    consumer.poll();

    consumer.seek(offsets(0, 3)).refused(422, "offset-out-of-range");

    consumer.commit().has("/offsets/0/offset", "2");
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 1, 2})
  @Tag("long")
  void noCommitPassesARecordThatNobodyReceived(long seed) {
    topicWith(LossyClients.PARTITIONS, 0);

    new LossyClients(new HttpServerUnderTest(), seed, new HashMap<>()).run(100);
  }

  private final class HttpServerUnderTest implements LossyClients.GroupUnderTest {
    private final TestProducer producer = TestProducer.open(http, "{}");
    private int sequence;

    @Override
    public void produce(int partition, int records) {
      http.fill(topic, partition, 0, records);
    }

    @Override
    public LossyResponse join(boolean byHand, boolean autoCommit, @Nullable String name) {
      String options =
          "'autoCommit':%s,'autoCommitIntervalMs':1,'name':%s".formatted(autoCommit, json(name));
      return read(inGroup(interest(byHand, true), options).created());
    }

    @Override
    public LossyResponse poll(String id, @Nullable String cursor, int maxRecords) {
      return post(id, "poll", "{'cursor':%s,'maxRecords':%s,'waitMs':0}", json(cursor), maxRecords);
    }

    @Override
    public LossyResponse commit(String id, @Nullable String cursor) {
      return post(id, "commit", "{'cursor':%s}", json(cursor));
    }

    @Override
    public LossyResponse commitOffset(String id, int partition, int offset) {
      return post(id, "commit", offsets(partition, offset));
    }

    @Override
    public LossyResponse transact(String id, String cursor) {
      String body = "{'writes':[],'commit':{'consumer':'%s','cursor':'%s'}}".formatted(id, cursor);
      LossyResponse response = read(producer.transact(sequence, body));
      sequence += response.refusal() == null ? 1 : 0;
      return response;
    }

    @Override
    public LossyResponse seek(
        String id, @Nullable String cursor, int partition, @Nullable Integer offset) {
      String target =
          offset == null
              ? "'to':'committed','partitions':" + partitionList(partition)
              : "'offsets':[" + offset(partition, offset) + "]";
      return post(id, "seek", "{'cursor':%s," + target + "}", json(cursor));
    }

    @Override
    public LossyResponse describe(String id) {
      return read(http.get(path(id)));
    }

    @Override
    public LossyResponse change(String id, boolean byHand, boolean reads) {
      String route = byHand ? "/assignment" : "/subscription";
      return read(http.put(path(id) + route, "{" + interest(byHand, reads) + "}"));
    }

    @Override
    public LossyResponse heartbeat(String id) {
      return post(id, "heartbeat", "");
    }

    @Override
    public LossyResponse leave(String id, @Nullable String cursor) {
      return read(http.delete(path(id) + (cursor == null ? "" : "?cursor=" + cursor)));
    }

    /** The server is shared, so it cannot be restarted. A member comes and goes instead. */
    @Override
    public void disturb(SplittableRandom random) {
      TestResponse joined =
          http.post("/v1/consumers", "{'group':'%s','topics':['%s']}", group, topic);
      if (joined.status() == 201) {
        http.delete(path(joined.at("/id").stringValue())).expect(204);
      }
    }

    @Override
    public Map<Integer, Integer> committed() {
      return AcknowledgementTest.this.committed();
    }

    private LossyResponse post(String id, String route, String body, Object... arguments) {
      return read(http.post(path(id) + "/" + route, body, arguments));
    }

    private String interest(boolean byHand, boolean reads) {
      if (!byHand) {
        return reads ? "'topics':['" + topic + "']" : "'topics':[]";
      }
      return IntStream.range(0, reads ? LossyClients.PARTITIONS : 0)
          .mapToObj(partition -> "{'topic':'%s','partition':%s}".formatted(topic, partition))
          .collect(joining(",", "'partitions':[", "]"));
    }

    private static LossyResponse read(TestResponse reply) {
      if (reply.status() >= 400) {
        return LossyResponse.refused(reply.at("/code").stringValue());
      }
      List<DeliveredRecord> records =
          reply
              .at("/records")
              .valueStream()
              .map(
                  each ->
                      new DeliveredRecord(
                          each.get("partition").asInt(), each.get("offset").asInt()))
              .toList();
      return new LossyResponse(
          null, reply.at("/id").stringValue(null), reply.at("/cursor").stringValue(null), records);
    }

    private static String path(String id) {
      return "/v1/consumers/" + id;
    }

    private static String json(@Nullable String text) {
      return text == null ? "null" : '"' + text + '"';
    }
  }
}
