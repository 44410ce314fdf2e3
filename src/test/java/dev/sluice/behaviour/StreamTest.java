package dev.sluice.behaviour;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.SharedServerTestBase;
import dev.sluice.testkit.TestServer;
import dev.sluice.testkit.client.EventStreamReader;
import dev.sluice.testkit.client.EventStreamReader.StreamEvent;
import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.client.TestJson;
import dev.sluice.testkit.client.TestResponse;
import java.io.IOException;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class StreamTest extends SharedServerTestBase {
  private final String path = "/v1/topics/" + topic + "/stream";

  @Test
  void aStreamStartsWithAnIdAloneAndThenSendsWhatIsNew() throws IOException {
    http.post("/v1/topics", "{'name':'%s','partitions':2,'config':{'retention.ms':-1}}", topic)
        .expect(201);
    http.fill(topic, 0, 0, 3);
    try (var stream = open("")) {
      StreamEvent first = stream.next();
      http.produce(topic, "{'partition':1,'key':'k','value':{'a':1.10},'timestamp':5}").expect(200);
      StreamEvent record = stream.next();

      assertThat(stream.head()).contains("Content-Type: text/event-stream");
      assertThat(first).isEqualTo(new StreamEvent(requireNonNull(first.id()), null, null, null));
      assertThat(record.name()).isNull();
      assertThat(record.data())
          .isEqualTo(
              TestJson.text(
                  "{'topic':'%s','partition':1,'offset':0,'timestamp':5,'key':'k','value':{'a':1.10}}",
                  topic));
    }
  }

  @Test
  void everyIdResumesWithNoGapOrRepeat() throws IOException {
    http.createTopic(topic, 3);
    for (int partition = 0; partition < 3; partition++) {
      http.fill(topic, partition, 4 * partition, 4 * partition + 4);
    }
    List<StreamEvent> events = new ArrayList<>();
    try (var stream = open("?from=earliest")) {
      events.add(stream.next());
      events.addAll(stream.take(12));
    }
    for (int seen = 0; seen < 12; seen++) {
      try (var resumed = open("", "Last-Event-ID: " + events.get(seen).id())) {
        assertThat(resumed.take(12 - seen).stream().map(StreamEvent::data))
            .containsExactlyInAnyOrderElementsOf(
                events.stream().skip(seen + 1).map(StreamEvent::data).toList());
      }
    }
  }

  @Test
  void aStreamCanFollowOnePartitionFromATimeInAFormat() throws IOException {
    http.post("/v1/topics", "{'name':'%s','partitions':2,'config':{'retention.ms':-1}}", topic)
        .expect(201);
    http.fill(topic, 0, 0, 3);
    http.produce(
        topic,
        "{'partition':1,'value':1,'timestamp':999},{'partition':1,'value':2,'timestamp':1000}");
    try (var stream = open("?partition=1&from=1970-01-01T00:00:01Z&valueFormat=base64")) {
      assertThat(stream.take(1).get(0).json().get("value").stringValue()).isEqualTo("Mg==");
    }
  }

  @Test
  void lineBreaksInAValueArriveAsLineFeedsAndCannotForgeAnEvent() throws IOException {
    http.createTopic(topic, 1);
    raw("[1,\r\n\r\n 2,\r3,\n4]\n".getBytes(UTF_8));
    raw("x\n\nid: forged\r".getBytes(UTF_8));
    try (var stream = open("?from=earliest")) {
      List<StreamEvent> events = stream.take(2);

      assertThat(events.get(0).data()).endsWith("\"value\":[1,\n\n 2,\n3,\n4]}");
      assertThat(events.get(1).json().get("value").stringValue()).isEqualTo("x\n\nid: forged\r");
    }
  }

  @Test
  void aPartitionAddedLaterIsFollowedFromItsBeginningAlsoOnResume() throws IOException {
    http.createTopic(topic, 1);
    String before;
    try (var stream = open("")) {
      before = stream.next().id();
      http.patch("/v1/topics/" + topic, "{'partitions':2}").expect(200);
      http.fill(topic, 1, 0, 2);
      assertThat(stream.values(2)).containsExactly(0, 1);
    }
    try (var resumed = open("", "Last-Event-ID: " + before)) {
      assertThat(resumed.values(2)).containsExactly(0, 1);
    }
  }

  @Test
  void deletingTheTopicEndsTheStreamAndVoidsItsIds() throws IOException {
    http.createTopic(topic, 1);
    http.fill(topic, 0, 0, 2);
    String old;
    try (var stream = open("")) {
      old = stream.next().id();
      http.delete("/v1/topics/" + topic).expect(204);
      assertThat(stream.next().comment()).startsWith("topic-not-found");
      assertThat(stream.next()).isNull();
    }
    http.createTopic(topic, 1);
    http.fill(topic, 0, 10, 13);
    try (var resumed = open("", "Last-Event-ID: " + old)) {
      assertThat(resumed.values(3)).containsExactly(10, 11, 12);
    }
  }

  @Test
  void recordsRemovedBeforeTheyWereSentAreReported() throws IOException {
    http.createTopic(topic, 1);
    String start;
    try (var stream = open("")) {
      start = stream.next().id();
    }
    http.fill(topic, 0, 0, 5);
    http.deleteRecords(topic, 0, 3);
    try (var resumed = open("", "Last-Event-ID: " + start)) {
      StreamEvent skipped = resumed.take(1).get(0);

      assertThat(skipped.name()).isEqualTo("skipped");
      assertThat(skipped.data())
          .isEqualTo(TestJson.text("{'topic':'%s','partition':0,'from':0,'to':3}", topic));
      assertThat(resumed.values(2)).containsExactly(3, 4);
    }
  }

  @Test
  void aReaderThatStallsDelaysNobodyAndLaterGetsEverything() throws IOException {
    http.createTopic(topic, 1);
    int small = 5_000;
    try (var stalled = open("");
        var lively = open("")) {
      for (int i = 0; i < 8; i++) {
        raw("x".repeat(1_000_000).getBytes(UTF_8));
      }
      http.fill(topic, 0, 0, small);

      for (EventStreamReader reader : List.of(lively, stalled)) {
        assertThat(reader.take(8))
            .allMatch(e -> e.json().get("value").stringValue().length() == 1_000_000);
        assertThat(reader.values(small)).isEqualTo(IntStream.range(0, small).boxed().toList());
      }
    }
  }

  @Test
  void whatCannotBeStreamedIsRefusedBeforeTheStreamStarts() throws IOException {
    http.get(path).refused(404, "topic-not-found");
    http.createTopic(topic, 101);
    http.get(path).invalid("partition");
    http.get(path + "?partition=101").refused(404, "partition-not-found");
    http.get(path + "?partition=0&from=yesterday").invalid("from");
    try (var stream = open("?partition=100")) {
      String id = stream.next().id();
      resume("?partition=0", "7").invalid("Last-Event-ID");
      resume("?partition=0", id).invalid("Last-Event-ID");
      resume("?partition=100", id + "9").refused(422, "offset-out-of-range");
    }
  }

  @Test
  void aHeadRequestEndsWithItsHeaders() {
    http.createTopic(topic, 1);
    http.send(http.request(path).method("HEAD", BodyPublishers.noBody())).expect(200);
    http.get("/v1/topics/" + topic).expect(200);
  }

  @Test
  void streamsAreLimitedAndAShutdownEndsThemAndWaitingReadsAtOnce() throws IOException {
    try (var server =
        TestServer.start(
            "sluice.limits.streams=2", "spring.lifecycle.timeout-per-shutdown-phase=5m")) {
      TestClient own = server.client();
      own.createTopic(topic, 2);
      CompletableFuture<TestResponse> waiting =
          own.sendAsync(own.request("/v1/topics/" + topic + "/partitions/1/records?waitMs=60000"));
      try (var idle = new EventStreamReader(server.url(), path + "?partition=1")) {
        try (var vanishing = new EventStreamReader(server.url(), path)) {
          assertThat(vanishing.next().id()).isNotNull();
          own.get(path).refused(422, "limit-exceeded").saying("sluice.limits.streams");
        }
        // Only a write finds out that a reader has gone.
        try (var stalled =
            eventually().ignoreExceptions().until(() -> writeAndOpen(server), Objects::nonNull)) {
          for (int i = 0; i < 12; i++) {
            own.postBytes(
                    "/v1/topics/" + topic + "/raw?partition=0",
                    "x".repeat(1_000_000).getBytes(UTF_8))
                .expect(200);
          }

          server.restart();

          waiting.join().refused(503, "engine-unavailable");
          assertThat(idle.next().id()).isNotNull();
          assertThat(idle.next().comment()).startsWith("engine-unavailable");
          assertThat(idle.next()).isNull();
          assertThat(stalled.next().id()).isNotNull();
        }
      }
    }
  }

  private EventStreamReader writeAndOpen(TestServer server) throws IOException {
    server.client().fill(topic, 0, 0, 1);
    return new EventStreamReader(server.url(), path);
  }

  private EventStreamReader open(String query, String... headers) throws IOException {
    return new EventStreamReader(url, path + query, headers);
  }

  private TestResponse resume(String query, String id) {
    return http.send(http.request(path + query).header("Last-Event-ID", id));
  }

  private void raw(byte[] value) {
    http.postBytes("/v1/topics/" + topic + "/raw", value).expect(200);
  }
}
