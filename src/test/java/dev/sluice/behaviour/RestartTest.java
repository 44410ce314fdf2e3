package dev.sluice.behaviour;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.SharedServerTestBase;
import dev.sluice.testkit.TestServer;
import dev.sluice.testkit.client.RestV2Client;
import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.client.TestConsumer;
import dev.sluice.testkit.client.TestResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** What outlives the server. One restart serves every test, and each has a topic of its own. */
class RestartTest {
  private static TestServer server;
  private static TestClient http;
  private static TestResponse topicBefore;
  private static TestConsumer reader;
  private static TestConsumer seeker;
  private static TestConsumer departed;
  private static RestV2Client.TestInstance instance;
  private static List<TestConsumer> pair;
  private static CompletableFuture<TestResponse> waitingRead;
  private static final List<String> CURSORS_BEFORE = new ArrayList<>();

  @BeforeAll
  static void workAndRestart() {
    server = TestServer.start("sluice.rest-v2.base-url=https://kafka.example/rest/");
    http = server.client();
    for (String topic : List.of("read", "sought", "queued", "deleted", "changed")) {
      http.createTopic(topic, 1);
      http.fill(topic, 0, 0, 5);
    }
    http.delete("/v1/topics/deleted").expect(204);
    http.deleteRecords("changed", 0, 2);
    http.patch("/v1/topics/changed", "{'partitions':4,'config':{'segment.ms':90000}}");
    topicBefore = // A broker reports a new partition's size a moment later.
        SharedServerTestBase.eventually()
            .until(
                () -> http.get("/v1/topics/changed"),
                reply ->
                    reply.each("partitions", "sizeBytes").stream().noneMatch(JsonNode::isNull));

    reader = http.consumer("{'group':'readers','topics':['read'],'name':'one'}");
    CURSORS_BEFORE.add(reader.cursor());
    CURSORS_BEFORE.add(reader.poll(2).cursor());
    reader.commit();
    CURSORS_BEFORE.add(reader.poll(2).cursor());

    seeker =
        http.consumer("{'partitions':[{'topic':'sought','partition':0}],'valueFormat':'text'}");
    seeker.seek("{'offsets':[{'topic':'sought','partition':0,'offset':3}]}").expect(200);
    seeker.poll();

    instance =
        new RestV2Client(http)
            .create("old", "{'format':'text','auto.offset.reset':'earliest'}")
            .subscribe("read");
    instance.get("records?max_bytes=2").has("/1/value", "'1'");
    instance.poll().has("/0/value", "'2'");

    String inPair = "{'group':'pair','topics':['changed']}";
    departed = http.consumer(inPair);
    pair = List.of(http.consumer(inPair), http.consumer(inPair));
    departed.leave();

    waitingRead =
        SharedServerTestBase.waiting(
            http.sendAsync(http.request("/v1/topics/changed/partitions/3/records?waitMs=30000")));
    http.post("/v1/topics/queued/records?acks=0", "{'records':[{'value':5}]}").expect(202);
    server.restart();
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @Test
  void aShutdownTellsAWaitingRequestToTryAgain() {
    waitingRead.join().refused(503, "engine-unavailable").has("/retriable", "true");
  }

  @Test
  void topicsAreAsTheyWereLeft() {
    http.get("/v1/topics/changed").has("", "%s", topicBefore.expect(200).text());
    http.get("/v1/topics/deleted").refused(404, "topic-not-found");
  }

  @Test
  void aCleanShutdownKeepsWritesThatWereOnlyQueuedAndOffsetsGoOn() {
    http.produce("queued", "{'value':6}").has("/offsets/0/offset", "6");

    assertThat(http.read("queued", 0, "").values()).containsExactly(0, 1, 2, 3, 4, 5, 6);
  }

  @Test
  void aConsumerGoesOnFromItsCommitUnderTheSameIdAndANewCursor() {
    reader.post("commit", "{'cursor':'%s'}", reader.cursor()).refused(409, "stale-cursor");

    TestResponse first = reader.poll().has("/rewound", "true");

    assertThat(first.values()).containsExactly(2, 3, 4);
    assertThat(first.cursor()).isNotIn(CURSORS_BEFORE);
    reader.poll().has("/rewound", "false");
    reader.describe().has("/name", "'one'");
  }

  @Test
  void anInstanceOfRestV2GoesOnFromWhatItAcknowledgedInItsFormatAndDialect() {
    instance.poll().has("/0/value", "'2'");
    instance.post("offsets", "").expect(204);
    instance.created().has("/base_uri", "'https://kafka.example/rest%s'", instance.path());
  }

  @Test
  void aSeekAndTheOptionsHold() {
    TestResponse first = seeker.post("poll", "").has("/rewound", "true");

    assertThat(first.strings("records", "value")).containsExactly("3", "4");
  }

  @Test
  void membersStillShareThePartitionsAndOneThatLeftStaysAway() {
    assertThat(pair).allSatisfy(member -> assertThat(member.partitions()).hasSize(2));
    assertThat(pair).flatMap(TestConsumer::partitions).containsExactlyInAnyOrder(0, 1, 2, 3);
    departed.describe().refused(404, "consumer-not-found");
  }
}
