package dev.sluice.behaviour;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.engine.FetchOptions;
import dev.sluice.engine.RecordSlice;
import dev.sluice.testkit.RestV2TestBase;
import dev.sluice.testkit.client.RestV2Client;
import dev.sluice.testkit.client.TestResponse;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.Collections;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** What a poll returns and when, and that one which fails moves nothing. */
class RestV2PollTest extends RestV2TestBase {
  @Test
  void theFirstPollDeliversAndALaterOneReturnsOnData() {
    http.fill(topic, 0, 0, 2);
    RestV2Client.TestInstance instance =
        v2.subscribed(group, topic, "'consumer.request.timeout.ms':'30000'");
    assertThat(instance.values()).containsExactly(0, 1);
    instance.poll().has("", "[]");

    CompletableFuture<TestResponse> poll =
        waiting(http.sendAsync(http.request(instance.path() + "/records")));
    http.fill(topic, 0, 2, 3);

    assertThat(RestV2Client.valuesOf(promptly(poll))).containsExactly(2);
    assertThat(poll.join().header("Content-Type")).hasValue(RestV2Client.typeOf("json"));
    assertThat(poll.join().header("Cache-Control")).hasValue("no-store");
  }

  @Test
  void maxBytesAllowsOneRecordAndKeepsTheRestAndWhatIsTooLargeIsCapped() {
    http.fill(topic, 0, 100, 105);
    RestV2Client.TestInstance instance = v2.subscribed(group, topic, "");

    assertThat(RestV2Client.valuesOf(instance.get("records?max_bytes=1"))).containsExactly(100);
    assertThat(RestV2Client.valuesOf(instance.get("records?max_bytes=8")))
        .containsExactly(101, 102);
    assertThat(
            RestV2Client.valuesOf(instance.get("records?max_bytes=9999999999&timeout=9999999999")))
        .containsExactly(103, 104);
  }

  @Test
  void aPollWaitsForItsMinimumOfBytesOrItsTimeout() {
    http.fill(topic, 0, 10, 11);
    RestV2Client.TestInstance instance = v2.subscribed(group, topic, "'fetch.min.bytes':4");

    CompletableFuture<TestResponse> poll = waiting(instance.pollLater());
    http.fill(topic, 1, 11, 12);
    assertThat(RestV2Client.valuesOf(promptly(poll))).containsExactlyInAnyOrder(10, 11);

    http.fill(topic, 0, 12, 13);
    assertThat(RestV2Client.valuesOf(instance.get("records?timeout=20"))).containsExactly(12);
  }

  @Test
  void ofTwoPollsTheEarlierEndsEmpty() {
    RestV2Client.TestInstance instance = v2.subscribed(group, topic, "");
    CompletableFuture<TestResponse> earlier = waiting(instance.pollLater());

    eventually().until(() -> instance.values().isEmpty() && earlier.isDone());

    earlier.join().expect(200).has("", "[]");
  }

  @Test
  void aRefusedPollMovesNothing() {
    http.fill(topic, 0, 0, 1);
    RestV2Client.TestInstance instance = v2.subscribed(group, topic, "");
    String path = instance.path() + "/records";

    v2.send("GET", path, "", "Accept", RestV2Client.typeOf("binary")).failed(40601, "json");
    v2.send("GET", path, "", "Accept", "text/html").failed(406);
    v2.send("GET", path + "?timeout=soon", "").failed(400, "timeout");
    v2.send("GET", path, "", "Sec-Fetch-Site", "cross-site").failed(40301);
    v2.send("HEAD", path, "").expect(405);

    assertThat(
            RestV2Client.valuesOf(
                v2.send(
                    "GET",
                    path,
                    "",
                    "Accept",
                    RestV2Client.typeOf("binary") + ", " + RestV2Client.typeOf("json") + ";q=0.5")))
        .containsExactly(0);
  }

  @Test
  void aRecordThatIsNotJsonFailsThePollAfterThoseBeforeItAndIsNeverSkipped() {
    http.fill(topic, 0, 0, 2);
    v2.produce(
            topic + "/partitions/0",
            "text",
            "{'value':'two'},{'value':' null\\n'},{'key':'k','value':'4'}")
        .expect(200);
    RestV2Client.TestInstance instance = v2.subscribed(group, topic, "");

    assertThat(instance.values()).containsExactly(0, 1);
    instance.poll().failed(422, "value at offset 2 of " + topic + "-0");
    http.fill(topic, 1, 9, 10);
    assertThat(instance.values()).containsExactly(9);
    promptly(instance.pollLater()).failed(422, "offset 2");
    instance.post("offsets", "").expect(200);
    instance.committed(topic, 0).has("/offsets/0/offset", "2");

    instance.send("positions", topic, 3).expect(204);
    instance.poll().has("/0/value", "null").lacks("/0/valueFormat").lacks("/1");
    instance.poll().failed(422, "key at offset 4");
  }

  @Test
  void bytesThatAreNotUtf8FailATextPollAndComeWholeInBinary() {
    v2.produce(topic + "/partitions/0", "binary", "{'value':'w6k='},{'value':'/w=='}").expect(200);
    String options = "{'auto.offset.reset':'earliest','format':'%s'}";
    RestV2Client.TestInstance text = v2.create(group, options.formatted("text")).subscribe(topic);

    text.poll().has("/0/value", "'é'").lacks("/1");
    text.poll().failed(422, "offset 1", "UTF-8");
    v2.create(unique("group"), options.formatted("binary"))
        .subscribe(topic)
        .poll()
        .has("/1/value", "'/w=='");
  }

  @Test
  void whatArrivesForAClientThatGaveUpWaitingComesWithTheNextPoll() throws IOException {
    RestV2Client.TestInstance instance = v2.subscribed(group, topic, "");
    http.fill(topic, 0, 0, 1);
    assertThat(instance.values()).containsExactly(0);

    try (var socket = new Socket(url.getHost(), url.getPort())) {
      socket.setSoTimeout(30_000);
      socket.getOutputStream().write(request(instance, "\r\nContent-Length: 2\r\n\r\n{}"));
      socket.shutdownOutput();
      // Its auto-commit shows that it has begun.
      eventually().untilAsserted(() -> instance.committed(topic, 0).has("/offsets/0/offset", "1"));

      http.fill(topic, 0, 1, 2);
      assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
          .startsWith("HTTP/1.1 400");
    }

    assertThat(instance.values()).containsExactly(1);
  }

  @Test
  void anAnswerThatBreaksOffComesAgain() throws IOException {
    RestV2Client.TestInstance instance = withMoreThanASocketHolds();

    stalledPoll(instance).close();

    instance.poll().has("/0/offset", "0");
  }

  @Test
  void noRequestAcknowledgesAnAnswerThatIsStillBeingWritten() throws IOException {
    RestV2Client.TestInstance instance = withMoreThanASocketHolds();
    String other = "{'partitions':[{'topic':'%s','partition':1}]}";

    whileStalled(instance, () -> instance.post("offsets", "").expect(200));
    instance.committed(topic, 0).has("/offsets/0/offset", "0");
    whileStalled(instance, () -> instance.post("positions/end", other, topic).expect(204));
    whileStalled(instance, () -> instance.get("records?max_bytes=1").has("/0/offset", "0"));
    whileStalled(instance, () -> instance.delete().expect(204));

    v2.subscribed(group, topic, "").get("records?max_bytes=1").has("/0/offset", "1");
  }

  @Test
  void noRequestAcknowledgesADeliveryWhoseAnswerHasNotBegun() {
    http.fill(topic, 0, 0, 1);
    RestV2Client.TestInstance instance = v2.subscribed(group, topic, "");

    deliverAndWriteNothing(0);
    instance.post("offsets", "").expect(200);
    deliverAndWriteNothing(0);
    instance
        .post("positions/end", "{'partitions':[{'topic':'%s','partition':1}]}", topic)
        .expect(204);
    deliverAndWriteNothing(0);
    assertThat(instance.values()).containsExactly(0);

    instance.post("offsets", "").expect(200);
    http.fill(topic, 0, 1, 2);
    deliverAndWriteNothing(1);
    instance.delete().expect(204);
    assertThat(v2.subscribed(group, topic, "").values()).containsExactly(1);
  }

  /** The engine's half of a poll, as when its thread is held up or its answer is dropped. */
  private void deliverAndWriteNothing(long offset) {
    String id = http.get("/v1/groups/" + group).strings("members", "id").get(0);
    FetchOptions fetch = new FetchOptions(1, 100, 30_000).asTentative();
    var delivery = engine().consumers().poll(id, null, fetch).join();
    assertThat(delivery.slices()).map(RecordSlice::nextOffset).containsExactly(offset + 1);
  }

  private RestV2Client.TestInstance withMoreThanASocketHolds() {
    String record = "{'partition':0,'value':'" + "x".repeat(1_000_000) + "'}";
    http.produce(topic, String.join(",", Collections.nCopies(12, record))).expect(200);
    return v2.subscribed(group, topic, "");
  }

  private void whileStalled(RestV2Client.TestInstance instance, Runnable request)
      throws IOException {
    Socket poll = stalledPoll(instance);
    try (poll) {
      request.run();
    }
  }

  /** A poll whose answer has begun, and is read no further. */
  private Socket stalledPoll(RestV2Client.TestInstance instance) throws IOException {
    var socket = new Socket();
    socket.setReceiveBufferSize(4096);
    socket.setSoTimeout(30_000);
    socket.connect(new InetSocketAddress(url.getHost(), url.getPort()));
    socket.getOutputStream().write(request(instance, "\r\n\r\n"));
    assertThat(socket.getInputStream().readNBytes(12)).asString(UTF_8).isEqualTo("HTTP/1.1 200");
    return socket;
  }

  private byte[] request(RestV2Client.TestInstance instance, String ending) {
    return ("GET "
            + instance.path()
            + "/records?timeout=30000&max_bytes=13000000 HTTP/1.1\r\nHost: "
            + url.getAuthority()
            + ending)
        .getBytes(UTF_8);
  }
}
