package dev.sluice.behaviour;

import static dev.sluice.testkit.client.TestProducer.assertRepeats;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.TestServer;
import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.client.TestProducer;
import dev.sluice.testkit.client.TestResponse;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What producers need a server of their own for: settings and a restart. */
class ProducerServerTest {
  private static final String WRITE = "{'topic':'%s','records':[{'value':1},{'value':2}]}";

  private static TestServer server;
  private static TestClient http;
  private static TestProducer producer;

  @BeforeAll
  static void start() {
    server =
        TestServer.start(
            "sluice.topics.auto-create=true",
            "sluice.limits.producers=2",
            "sluice.limits.records=3");
    http = server.client();
    producer = TestProducer.named(http, "steady");
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @Test
  void sequencesAnswersAndEpochsOutliveARestart() {
    long sequence = producer.nextSequence();
    TestResponse first = producer.produce(sequence, "kept", "{'value':1}");
    TestProducer deleted = TestProducer.named(http, "deleted");
    http.delete(deleted.path()).expect(204);

    server.restart();

    assertRepeats(producer.produce(sequence, "kept", "{'value':1}"), first);
    producer.produce(sequence, "kept", "{'value':2}").refused(409, "sequence-reused");
    assertThat(TestProducer.named(http, "deleted").epoch()).isGreaterThan(deleted.epoch());
    http.delete(deleted.path()).expect(204);
  }

  @Test
  void producersAreLimitedButANameCanAlwaysBeOpenedAgain() {
    TestProducer second = TestProducer.named(http, "second");

    http.post("/v1/producers", "{}")
        .refused(422, "limit-exceeded")
        .saying("sluice.limits.producers");
    TestProducer.named(http, "second");
    http.delete(second.path()).expect(204);
    http.delete(TestProducer.open(http, "{}").path()).expect(204);
  }

  @Test
  void onlyARequestThatIsValidAndNewCreatesATopic() {
    long sequence = producer.nextSequence();
    String good = "{'writes':[" + WRITE + "]}";

    producer.transact(sequence + 1, good, "novel").refused(409, "out-of-order-sequence");
    producer
        .transact(sequence, "{'writes':[" + WRITE + "," + WRITE + "]}", "novel", "newer")
        .refused(422, "limit-exceeded")
        .saying("sluice.limits.records");
    http.get("/v1/topics/novel").expect(404);

    TestResponse first = producer.transact(sequence, good, "novel");
    http.delete("/v1/topics/novel").expect(204);
    assertRepeats(producer.transact(sequence, good, "novel"), first);
    http.get("/v1/topics/novel").expect(404);
  }
}
