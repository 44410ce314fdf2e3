package dev.sluice.behaviour;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.RestV2TestBase;
import dev.sluice.testkit.client.MetricsScrape;
import dev.sluice.testkit.client.RestV2Client;
import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.client.TestJson;
import dev.sluice.testkit.client.TestResponse;
import java.io.ByteArrayInputStream;
import java.net.URI;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.parallel.Isolated;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** What well-known clients send, and what each insists on getting back. */
@Isolated("It reads the log")
class RestV2ClientsTest extends RestV2TestBase {
  private static final String TYPE = "Content-Type";
  private static final String ACCEPT = "Accept";
  private static final String DROPPED = "sluice_dropped_records_total";

  private final String instance = "/consumers/" + group + "/instances/c";
  private final String subscription = TestJson.text("{'topics':['%s']}", topic);
  private final String partitions =
      TestJson.text("{'partitions':[{'topic':'%s','partition':0}]}", topic);
  private final String commit =
      TestJson.text("{'offsets':[{'topic':'%s','partition':0,'offset':1}]}", topic);

  @Test
  void fluentBitGetsAShortAnswerToALargeChunkAndAFailureThatItCanRetry() {
    String[] headers = {TYPE, RestV2Client.typeOf("json"), "User-Agent", "Fluent-Bit"};
    String line = "{'value':{'@timestamp':1767225600.5,'log':'" + "x".repeat(400) + "'}}";

    TestResponse reply =
        v2.send(
                "POST",
                "/topics/" + topic,
                "{'records':[" + String.join(",", Collections.nCopies(8000, line)) + "]}",
                headers)
            .expect(200);
    v2.send(
            "POST",
            "/topics/" + topic,
            "{'records':[" + line + ",{'value':1,'partition':2}]}",
            headers)
        .failed(50002);

    assertThat(reply.ints("offsets", "partition")).containsExactlyInAnyOrder(0, 1);
    assertThat(http.highWatermarks(topic)).containsExactly(4000, 4000);
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void aLineThatIsTooLargeCostsFluentBitOnlyThatLine(CapturedOutput log) {
    String[] headers = {TYPE, RestV2Client.typeOf("json"), "User-Agent", "Fluent-Bit"};
    String large = "{'value':{'log':'" + "x".repeat(1 << 20) + "'}}";
    String small = "{'value':{'log':'x'}},";
    Function<String, TestResponse> send =
        records -> v2.send("POST", "/topics/" + topic, "{'records':[" + records + "]}", headers);

    send.apply(small.repeat(4) + large + "," + small.repeat(4) + "{'value':1}").expect(200);
    double counted = MetricsScrape.of(http).value(DROPPED);
    send.apply(small + large + ",{'partition':2}").failed(50002, "partition");
    send.apply(large + "," + large).expect(200).has("/offsets", "[]");

    assertThat(http.highWatermarks(topic).stream().mapToInt(end -> end).sum()).isEqualTo(9);
    MetricsScrape.of(http).has(counted + 2, DROPPED);
    assertThat(log.getOut().lines().filter(line -> line.contains("Dropped")))
        .satisfiesExactly(
            first ->
                assertThat(first).contains("Dropped 1", topic, "records[4]", "max.message.bytes"),
            second -> assertThat(second).contains("Dropped 2", topic));
  }

  @Test
  void npmKafkaRestSpeaksVersionOneInChunks() {
    String v1 = "application/vnd.kafka.v1+json";
    String accept = v1 + ", application/vnd.kafka+json; q=0.9, application/json; q=0.8";
    BiFunction<String, String, TestResponse> chunked =
        (path, body) ->
            http.send(
                http.request(path)
                    .headers(TYPE, v1, ACCEPT, accept)
                    .POST(
                        BodyPublishers.ofInputStream(
                            () -> new ByteArrayInputStream(TestJson.text(body).getBytes(UTF_8)))));
    Function<String, TestResponse> read =
        name ->
            v2.send(
                "GET",
                instance + "/topics/" + name,
                "",
                ACCEPT,
                "application/vnd.kafka.binary.v1+json");

    chunked
        .apply("/topics/" + topic, "{'records':[{'key':null,'value':'YQ==','partition':null}]}")
        .expect(200);
    chunked
        .apply("/consumers/" + group, "{'id':'c','format':'binary','auto.offset.reset':'smallest'}")
        .expect(200);
    read.apply(unique("missing")).failed(40401);
    read.apply(topic).has("/0/value", "'YQ=='");
    read.apply(unique("second")).failed(40903);
    chunked.apply(instance + "/offsets", "").expect(200);

    http.get("/v1/groups/" + group).has("/lag", "0");
  }

  @Test
  void pythonSendsAnEmptyObjectWithEverythingAndDeletesFirst() {
    http.fill(topic, 0, 0, 2);
    String[] headers = {TYPE, RestV2Client.GENERIC, ACCEPT, RestV2Client.typeOf("json")};
    v2.send("DELETE", instance, "{}", headers).expect(404);

    Map.of("enable.auto.commit", 204, "auto.commit.enable", 200)
        .forEach(
            (option, committed) -> {
              v2.send(
                      "POST",
                      "/consumers/" + group,
                      "{'name':'c','format':'json','auto.offset.reset':'earliest','"
                          + option
                          + "':false}",
                      headers)
                  .expect(200);
              v2.send("POST", instance + "/subscription", subscription, headers).expect(204);
              v2.send("POST", instance + "/positions/beginning", partitions, headers).expect(204);
              assertThat(
                      RestV2Client.valuesOf(v2.send("GET", instance + "/records", "{}", headers)))
                  .containsExactly(0, 1);
              v2.send("POST", instance + "/offsets", commit, headers).expect(committed);
              v2.send("DELETE", instance, "{}", headers).expect(204);
            });
  }

  @Test
  void phpLabelsEveryBodyAsBinaryAndFollowsTheBaseUri() {
    String[] headers = {TYPE, RestV2Client.typeOf("binary"), ACCEPT, RestV2Client.GENERIC};
    v2.send("POST", "/topics/" + topic, "{'records':[{'value':'YQ=='}]}", headers).expect(200);
    TestResponse created =
        v2.send("POST", "/consumers/" + group, "{'auto.offset.reset':'earliest'}", headers);
    var linked =
        new RestV2Client(new TestClient(URI.create(created.at("/base_uri").stringValue())));

    linked.send("POST", "/subscription", subscription, headers).expect(204);
    linked
        .send("GET", "/records?timeout=1000&maxBytes=10", "", ACCEPT, RestV2Client.GENERIC)
        .has("/0/value", "'YQ=='");
    linked.send("DELETE", "", "", headers).expect(204);
  }

  @Test
  void goUsesUnversionedTypesAndAsksForOffsetsWithAnUnlabelledBody() {
    String[] headers = {TYPE, "application/vnd.kafka+json", ACCEPT, "application/vnd.kafka+json"};
    v2.send(
            "POST",
            "/topics/" + topic + "/partitions/0",
            "{'records':[{'value':0},{'value':1}]}",
            TYPE,
            "application/vnd.kafka.json+json")
        .expect(200);
    v2.send(
            "POST",
            "/consumers/" + group,
            "{'name':'c','format':'json','auto.offset.reset':'earliest'}",
            headers)
        .expect(200);
    v2.send("POST", instance + "/assignments", partitions, headers).expect(204);

    assertThat(RestV2Client.valuesOf(v2.send("GET", instance + "/records", "", headers)))
        .containsExactly(0, 1);
    v2.send("POST", instance + "/offsets", commit, headers).expect(200);
    v2.send("GET", instance + "/offsets", partitions).has("/offsets/0/offset", "1");
  }

  @Test
  void http4kSendsStringsAndEmptyCredentialsAndReliesOnPlusOne() {
    http.fill(topic, 0, 0, 3);
    String[] headers = {TYPE, RestV2Client.GENERIC, "Authorization", "Basic Og=="};
    String options =
        "{'name':'c','format':'json','auto.offset.reset':'earliest','auto.commit.enable':'false','fetch.min.bytes':'1','consumer.request.timeout.ms':'1'}";

    for (List<Integer> expected : List.of(List.of(0, 1, 2), List.of(2))) {
      v2.send("POST", "/consumers/" + group, options, headers).expect(200);
      v2.send("POST", instance + "/subscription", subscription, headers).expect(204);
      assertThat(
              RestV2Client.valuesOf(v2.send("GET", instance + "/records?timeout=1", "", headers)))
          .isEqualTo(expected);
      v2.send("POST", instance + "/offsets", commit, headers).expect(200);
      v2.send("DELETE", instance, "", headers).expect(204);
    }
  }

  @Test
  void curlAcceptsAnythingAndLabelsWhatHasNoBody() {
    http.fill(topic, 0, 0, 1);
    v2.subscribed(group, topic, "'name':'c'");

    assertThat(RestV2Client.valuesOf(v2.send("GET", instance + "/records", "", ACCEPT, "*/*")))
        .containsExactly(0);
    v2.send("POST", instance + "/offsets", "", TYPE, "text/xml", ACCEPT, "*/*").expect(200);
    v2.send("DELETE", instance, "", TYPE, "text/xml", ACCEPT, "*/*").expect(204);
  }
}
