package dev.sluice.kafka;

import static dev.sluice.testkit.SharedServerTestBase.eventually;
import static dev.sluice.testkit.SharedServerTestBase.promptly;
import static dev.sluice.testkit.SharedServerTestBase.unique;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.FaultyProxy;
import dev.sluice.testkit.OnKafka;
import dev.sluice.testkit.OtlpReceiver;
import dev.sluice.testkit.TestServer;
import dev.sluice.testkit.client.MetricsScrape;
import dev.sluice.testkit.client.RawExchange;
import dev.sluice.testkit.client.RestV2Client;
import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.client.TestConsumer;
import dev.sluice.testkit.client.TestJson;
import dev.sluice.testkit.client.TestProducer;
import dev.sluice.testkit.client.TestResponse;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Two servers on one cluster. Each test begins with a consumer that the first one owns. */
@OnKafka
@Timeout(60)
class ReplicasTest {
  private static final String NAMESPACE = "sluice.kafka.namespace=" + unique("replicas");
  private static final String TRACE = "00-4bf92f3577b34da6a3ce929d0e0e4736-";
  private static final String CALLERS_SPAN = "00f067aa0ba902b7";
  private static FaultyProxy ownersGate;
  private static FaultyProxy othersGate;
  private static TestServer ownerServer;
  private static TestServer otherServer;

  private final String topic = unique("shared");
  private final String group = unique("shared");
  private final TestClient owner = ownerServer.client();
  private final TestClient other = otherServer.client();

  /** One consumer, as driven through the other server. */
  private TestConsumer consumer;

  @BeforeAll
  static void start() throws IOException {
    ownersGate = new FaultyProxy();
    othersGate = new FaultyProxy();
    ownerServer = replicaBehind(ownersGate);
    otherServer = replicaBehind(othersGate);
  }

  @AfterAll
  static void stop() throws IOException {
    ownerServer.close();
    otherServer.close();
    ownersGate.close();
    othersGate.close();
  }

  @BeforeEach
  void createAConsumerAtItsOwner() throws IOException {
    owner.createTopic(topic, 1);
    owner.fill(topic, 0, 0, 4);
    othersGate.shut();
    eventually().until(() -> owner.get("/v1/groups/" + group).status() == 404);
    ownersGate.openTo(ownerServer.url());
    othersGate.openTo(otherServer.url());
    consumer = other.consumer("{'group':'%s','topics':['%s']}", group, topic);
    assertThat(ownersGate.requests()).contains("POST /v1/consumers ");
  }

  @Test
  void aConsumerIsTheSameThroughEitherReplica() {
    assertThat(consumer.created().header("Location")).hasValue(consumer.path());
    assertThat(consumer.poll(3).values()).containsExactly(0, 1, 2);

    owner.post(consumer.path() + "/commit", "{'cursor':'%s'}", consumer.cursor()).expect(200);

    assertThat(consumer.poll().has("/rewound", "false").values()).containsExactly(3);
    other.get("/v1/groups/" + group).has("/offsets/0/committed", "3");
    consumer.post("commit", "{'cursor':'old'}").refused(409, "stale-cursor");
    consumer.leave();
    owner.get(consumer.path()).refused(404, "consumer-not-found");
  }

  @Test
  void anInstanceOfRestV2IsTheSameThroughEitherReplicaAndLinksToTheOneThatWasCalled() {
    consumer.leave();
    var v2 = new RestV2Client(other);
    RestV2Client.TestInstance instance = v2.subscribed(group, topic, "'auto.commit.enable':false");

    instance.created().has("/base_uri", "'%s%s'", otherServer.url(), instance.path());
    assertThat(instance.values()).containsExactly(0, 1, 2, 3);
    owner.post(instance.path() + "/offsets", "").expect(200);
    instance.committed(topic, 0).has("/offsets/0/offset", "4");
    instance.committed(topic, 1).has("/offsets", "[]");
    instance.post("positions", "{'offsets':1}").failed(422);
    assertThat(ownersGate.requests())
        .contains("POST /consumers/" + group, "GET " + instance.path() + "/offsets");
  }

  @Test
  void aDeliveryOfRestV2ThatIsResetAtTheOtherReplicaComesAgainThroughTheOwner() {
    consumer.leave();
    RestV2Client.TestInstance instance = new RestV2Client(owner).subscribed(group, topic, "");

    RawExchange.readAndReset(otherServer.url(), instance.path() + "/records");

    assertThat(instance.values()).containsExactly(0, 1, 2, 3);
  }

  @Test
  void aForwardedPollEndsAtBothReplicasOnceItsClientHasGone() throws IOException {
    consumer.poll();

    try (var socket = new Socket(otherServer.url().getHost(), otherServer.url().getPort())) {
      String body = TestJson.text("{'cursor':'%s','waitMs':60000}", consumer.cursor());
      String head = "POST %s/poll HTTP/1.1\r\nHost: localhost\r\nContent-Length: %s\r\n\r\n";
      socket
          .getOutputStream()
          .write((head.formatted(consumer.path(), body.length()) + body).getBytes(UTF_8));
      eventually().until(() -> MetricsScrape.of(owner).value("sluice_waiting_requests") == 1);
    }

    eventually().until(() -> MetricsScrape.of(owner).value("sluice_waiting_requests") == 0);
    MetricsScrape.of(other).has(0, "sluice_waiting_requests");
  }

  @Test
  void aProducerAndItsTransactionsWorkThroughEitherReplica() {
    TestProducer direct = TestProducer.named(owner, unique("producer"));
    var forwarded = new TestProducer(other, direct.id(), direct.epoch());
    String commit = "{'writes':[],'commit':{'consumer':'%s','cursor':'%s'}}";
    String cursor = consumer.poll(2).cursor();

    TestResponse produced = forwarded.produce(0, topic, "{'value':4}");
    TestResponse committed = forwarded.transact(1, commit, consumer.id(), cursor);

    TestProducer.assertRepeats(direct.produce(0, topic, "{'value':4}"), produced);
    TestProducer.assertRepeats(direct.transact(1, commit, consumer.id(), cursor), committed);
    other.get("/v1/groups/" + group).has("/offsets/0/committed", "2");
    assertThat(ownersGate.requests()).contains("/records?producer=", "POST /v1/transactions");
  }

  @Test
  void eitherReplicaReportsAGroupsLag() {
    consumer.poll(1);
    consumer.commit().expect(200);
    assertEitherReportsLag(3);

    consumer.leave();
    owner.patch("/v1/topics/" + topic, "{'partitions':2}").expect(200);
    owner.fill(topic, 1, 0, 5);
    assertEitherReportsLag(8);
  }

  @Test
  void eitherReplicaReportsTheLagOfAGroupThatNeverCommitted() {
    consumer.poll();
    consumer.leave();

    assertEitherReportsLag(4);
  }

  private void assertEitherReportsLag(int lag) {
    for (TestClient replica : List.of(owner, other)) {
      eventually()
          .untilAsserted(
              () ->
                  MetricsScrape.of(replica)
                      .has(lag, "sluice_group_lag_records{group='%s'}", group));
    }
  }

  @Test
  void eitherReplicaListsEveryGroup() {
    String before = group.substring(0, group.length() - 1);

    for (TestClient replica : List.of(owner, other)) {
      assertThat(replica.get("/v1/groups?after=" + before).text())
          .contains(TestJson.text("{'name':'%s','state':'stable','memberCount':1}", group));
    }
  }

  @Test
  void theCallersKeyAndCompressedBodyReachTheOwnerAndALargeAnswerComesBack() throws IOException {
    String large = "x".repeat(600_000);
    owner.produce(topic, "{'value':'%s'}", large).expect(200);
    var packed = new ByteArrayOutputStream();
    try (var gzip = new GZIPOutputStream(packed)) {
      gzip.write("{\"maxRecords\":5}".getBytes(UTF_8));
    }

    TestResponse reply =
        other.postBytes(
            consumer.path() + "/poll",
            packed.toByteArray(),
            "Content-Encoding",
            "gzip",
            "Authorization",
            "Bearer of-the-caller");

    reply.expect(200).has("/records/4/value", "'%s'", large);
    assertThat(ownersGate.requests()).contains("Authorization: Bearer of-the-caller");
  }

  @Test
  void aForwardedPollOutwaitsTheProbesAndIsWokenByARecord() {
    consumer.poll();
    CompletableFuture<TestResponse> poll = consumer.pollWith("'waitMs':30000");
    eventually().until(() -> ownersGate.requests().split("/health/replica", -1).length > 2);

    other.fill(topic, 0, 4, 5);

    assertThat(promptly(poll).has("/rewound", "false").values()).containsExactly(4);
  }

  @Test
  void aGroupHearsOfPartitionsThatWereAddedThroughTheOtherReplica() {
    other.patch("/v1/topics/" + topic, "{'partitions':2}").expect(200);

    eventually().until(consumer::partitions, List.of(0, 1)::equals);
  }

  @Test
  void aDeadOwnersConsumerGoesOnFromItsCommit() throws IOException {
    consumer.poll(2);
    consumer.commit();
    consumer.poll(1);

    ownersGate.shut();

    assertThat(served("'waitMs':0").has("/rewound", "true").values()).containsExactly(2, 3);
  }

  @Test
  void aPausedOwnerIsReplacedAndCannotCommitWhatItHadDelivered() {
    String delivered = consumer.poll().cursor();
    ownersGate.stall();

    promptly(consumer.pollWith("'waitMs':30000")).refused(503, "engine-unavailable");

    assertThat(consumer.poll(1).has("/rewound", "true").values()).containsExactly(0);
    eventually()
        .until(
            () -> owner.post(consumer.path() + "/commit", "{'cursor':'%s'}", delivered),
            reply -> reply.status() != 503)
        .refused(409, "stale-cursor");
    owner.get("/v1/groups/" + group).lacks("/offsets/0/committed");
  }

  @Test
  void aBrokenConnectionToAnOwnerThatRunsMovesNothing() throws IOException {
    consumer.poll();
    CompletableFuture<TestResponse> poll = consumer.pollWith("'waitMs':29999");
    eventually().until(() -> ownersGate.requests().contains("29999"));

    ownersGate.cut();

    promptly(poll).refused(503, "engine-unavailable").saying("may have acted");
    served("'waitMs':0").has("/rewound", "false");
  }

  @Test
  void anOwnerThatHasLostKafkaIsReplacedAlsoIfItsHealthIsOnAnotherPort() throws IOException {
    try (var noBroker = new FaultyProxy()) {
      noBroker.shut();
      try (TestServer unready =
          TestServer.start(
              "management.server.port=0",
              "sluice.kafka.bootstrap-servers=" + URI.create(noBroker.url()).getAuthority())) {
        ownersGate.openTo(unready.url());
        ownersGate.cut();

        eventually().until(() -> consumer.heartbeat().status() == 200);
      } finally {
        ownersGate.shut();
      }
    }
  }

  @Test
  void theCallersTraceReachesTheOwner() {
    describeTraced(other);

    assertThat(ownersGate.requests())
        .contains("traceparent: " + TRACE + CALLERS_SPAN + "-01", "tracestate: shop=7");
  }

  @Test
  void aReplicaThatTracesMakesItsOwnSpanTheParent() throws IOException {
    try (var receiver = new OtlpReceiver()) {
      try (TestServer tracing =
          TestServer.start(
              NAMESPACE,
              "sluice.replicas.peers=" + ownersGate.url(),
              "sluice.tracing.endpoint=" + receiver.url() + "/v1/traces")) {
        describeTraced(tracing.client());
      }

      Matcher sent =
          Pattern.compile("traceparent: " + TRACE + "(\\w+)-01").matcher(ownersGate.requests());
      assertThat(sent.find()).as(ownersGate::requests).isTrue();
      assertThat(sent.group(1)).isNotEqualTo(CALLERS_SPAN);
      assertThat(ownersGate.requests()).containsOnlyOnce("tracestate: shop=7");
      assertThat(receiver.exported())
          .contains(OtlpReceiver.id(sent.group(1)), OtlpReceiver.id(CALLERS_SPAN));
    }
  }

  @Test
  void anOwnerThatShutsDownLeavesItsGroupsFree() throws IOException {
    consumer.poll(1);
    consumer.commit();

    ownerServer.restart();
    ownersGate.openTo(ownerServer.url());

    assertThat(consumer.poll().values()).containsExactly(1, 2, 3);
    assertThat(ownersGate.requests()).isEmpty();
  }

  @Test
  void aRequestMakesOneHopAtMost() {
    other
        .postBytes(consumer.path() + "/heartbeat", new byte[0], "Sluice-Forwarded", "true")
        .refused(503, "engine-unavailable");

    assertThat(ownersGate.requests()).doesNotContain("/heartbeat");
  }

  @Test
  void nothingIsSentToAnOwnerThatIsNoPeerAndThatOwnerDoesNotFenceBack() {
    String readiness = "/actuator/health/readiness";
    try (TestServer stranger =
        TestServer.start(NAMESPACE, "sluice.replicas.peers=" + othersGate.url())) {
      TestResponse reply = stranger.client().post(consumer.path() + "/poll", "{'maxRecords':1}");

      assertThat(reply.expect(200).values()).containsExactly(0);
      assertThat(ownersGate.requests()).doesNotContain("/poll");
      eventually().until(() -> owner.get(readiness).text().contains(stranger.url().toString()));
      owner.get(consumer.path()).refused(503, "engine-unavailable");
    }
    eventually().until(() -> owner.get(readiness).status() == 200);
  }

  private void describeTraced(TestClient replica) {
    var request =
        replica
            .request(consumer.path())
            .headers("traceparent", TRACE + CALLERS_SPAN + "-01", "tracestate", "shop=7");
    replica.send(request).expect(200);
  }

  /** A pooled connection may not have been seen to close yet, which costs one refusal. */
  private TestResponse served(String fields) {
    TestResponse first = consumer.pollWith(fields).join();
    return (first.status() == 503 ? consumer.pollWith(fields).join() : first).expect(200);
  }

  private static TestServer replicaBehind(FaultyProxy gate) {
    return TestServer.start(
        NAMESPACE,
        "sluice.replicas.advertised-url=" + gate.url(),
        "sluice.replicas.peers=" + ownersGate.url() + "," + othersGate.url());
  }
}
