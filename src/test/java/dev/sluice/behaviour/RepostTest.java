package dev.sluice.behaviour;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.SharedServerTestBase;
import dev.sluice.testkit.client.TestResponse;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The whole response of a read or of a poll is a body that a topic takes. */
class RepostTest extends SharedServerTestBase {
  private static final String AS_BYTES = "keyFormat=base64&valueFormat=base64";

  private final String copy = unique("copy");
  private final String records = "/v1/topics/" + copy + "/records";

  @BeforeEach
  void createTopics() {
    http.createTopic(topic, 2);
    http.createTopic(copy, 1);
  }

  @ParameterizedTest
  @CsvSource({"text, json", "json, text", "base64, base64"})
  void aReadOrAPollInAnyFormatIsWrittenWithTheSameBytes(String keyFormat, String valueFormat) {
    http.produce(
            topic,
            "{'partition':1,'key':'7','value':{'n':1.10},'headers':[{'key':'h','value':'a'}]},"
                + "{'partition':1,'key':'k','value':'/w==','valueFormat':'base64'},"
                + "{'partition':1,'key':'k','value':null}")
        .expect(200);
    TestResponse read =
        http.read(topic, 1, "keyFormat=" + keyFormat + "&valueFormat=" + valueFormat);
    TestResponse poll =
        http.consumer(
                "{'group':'%s','topics':['%s'],'keyFormat':'%s','valueFormat':'%s'}",
                group, topic, keyFormat, valueFormat)
            .poll();
    TestResponse original = http.read(topic, 1, AS_BYTES);

    for (TestResponse response : List.of(read, poll)) {
      int first = repost(response, "").expect(200).ints("offsets", "offset").get(0);

      TestResponse copied = http.read(copy, 0, AS_BYTES + "&offset=" + first);
      for (String field : List.of("key", "value", "headers", "timestamp")) {
        assertThat(copied.each("records", field))
            .hasSize(3)
            .isEqualTo(original.each("records", field));
      }
    }
  }

  @Test
  void aResponseWithoutRecordsWritesNothingAndSucceeds() {
    TestResponse read = http.read(topic, 0, "");
    TestResponse poll = http.consumer("{'group':'%s','topics':['%s']}", group, topic).poll();
    TestResponse producer = http.post("/v1/producers", "{}");
    String numbered =
        "?producer=%s&epoch=%s&sequence=0"
            .formatted(producer.at("/producer").stringValue(), producer.at("/epoch"));

    repost(read, "").expect(200).has("/offsets", "[]");
    repost(poll, "").expect(200).has("/offsets", "[]");
    repost(poll, numbered).expect(200).has("/offsets", "[]").has("/duplicate", "false");
    repost(poll, numbered).expect(200).has("/duplicate", "true");
    http.post(records, "{'records':[]}").invalid("records");
    http.post(records, "{'cursor':'c'}").invalid("records");

    assertThat(http.highWatermarks(copy)).containsExactly(0);
  }

  @Test
  void everyFieldThatAReadOrAPollCanHaveIsTakenAndDocumented() {
    TestResponse document = http.get("/v3/api-docs");
    String fields = "/components/schemas/%s/properties";

    for (String schema : List.of("RecordPage", "PollResult")) {
      assertThat(document.at(fields.formatted(schema)).propertyNames())
          .isNotEmpty()
          .isSubsetOf(document.at(fields.formatted("ProduceRequest")).propertyNames())
          .filteredOn(field -> !field.equals("records"))
          .allSatisfy(
              field ->
                  http.post(records, "{'records':[{'value':1}],'%s':null}", field).expect(200));
    }
  }

  private TestResponse repost(TestResponse response, String query) {
    return http.postBytes(records + query, response.expect(200).text().getBytes(UTF_8));
  }
}
