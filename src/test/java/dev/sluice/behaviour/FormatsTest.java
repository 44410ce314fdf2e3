package dev.sluice.behaviour;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.SharedServerTestBase;
import dev.sluice.testkit.client.TestResponse;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FormatsTest extends SharedServerTestBase {
  @BeforeEach
  void createTopic() {
    http.createTopic(topic, 1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"json", "text", "base64"})
  void aNullValueIsATombstoneInEveryFormat(String format) {
    http.produce(
            topic,
            "{'key':'k','value':null,'valueFormat':'%s'},{'key':'k','tombstone':true}",
            format)
        .expect(200);

    for (String readAs : List.of("json", "text", "base64")) {
      read("valueFormat=" + readAs).has("/records/0/value", "null").has("/records/1/value", "null");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"json", "text", "base64"})
  void anEmptyValueAndAnEmptyKeyAreNotNull(String format) {
    http.produce(topic, "{'key':'','value':'','valueFormat':'%s'}", format).expect(200);

    read("valueFormat=" + format).has("/records/0/key", "''").has("/records/0/value", "''");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "1.10",
        "0.0",
        "1e400",
        "-0",
        "1234567890123456789012345",
        "{ \"a\" : 19.90, \"a\":[ ] }",
        "\"\\u00e9 é \\/\""
      })
  void aJsonValueIsKeptByteForByte(String value) {
    http.produce(topic, "{'value':%s}", value).expect(200);

    assertThat(read("valueFormat=text").strings("records", "value")).containsExactly(value);
    assertThat(read("").text()).contains("\"value\":" + value);
  }

  @Test
  void aNumberGivenAsTextIsItsDigits() {
    http.produce(topic, "{'key':7.50,'value':1}").expect(200);

    read("").has("/records/0/key", "'7.50'");
  }

  @ParameterizedTest
  @ValueSource(strings = {"two words", "a", "ab=c", "é"})
  void whatIsNotBase64IsRefusedByItsField(String value) {
    http.produce(topic, "{'value':1},{'value':'%s','valueFormat':'base64'}", value)
        .invalid("records[1].value");

    assertThat(http.highWatermarks(topic)).containsExactly(0);
  }

  @Test
  void aRecordsFormatWinsOverTheRequestsWhereverEitherStands() {
    http.post(
            "/v1/topics/" + topic + "/records",
            "{'records':[{'value':'aGk='},{'value':'aGk=','valueFormat':'TEXT'}],"
                + "'valueFormat':'base64'}")
        .expect(200);

    assertThat(read("valueFormat=text").strings("records", "value")).containsExactly("hi", "aGk=");
  }

  @Test
  void headersKeepTheirOrderAndMayRepeatOrBeNull() {
    String headers =
        "[{'key':'b','value':'1'},{'key':'a','value':null},{'key':'b','value':''},"
            + "{'key':'c','value':'/w==','format':'base64'}]";
    http.produce(topic, "{'value':1,'headers':" + headers + "},{'value':2}").expect(200);

    read("").has("/records/0/headers", headers).lacks("/records/1/headers");
    http.consumer("{'group':'%s','topics':['%s']}", group, topic)
        .poll()
        .has("/records/0/headers", headers);
  }

  @Test
  void aRecordThatIsNotJsonComesInItsOwnFormatAndBlocksNothing() {
    http.fill(topic, 0, 0, 4);
    http.produce(topic, "{'value':'{oops','valueFormat':'text'}").expect(200);
    http.fill(topic, 0, 5, 10);

    TestResponse polled = http.consumer("{'group':'%s','topics':['%s']}", group, topic).poll();

    for (TestResponse reply : List.of(read(""), polled)) {
      assertThat(reply.at("/records").size()).isEqualTo(10);
      reply
          .has("/records/4/value", "'{oops'")
          .has("/records/4/valueFormat", "'text'")
          .has("/records/5/value", "5")
          .lacks("/records/5/valueFormat");
    }
  }

  @Test
  void bytesThatAreNotUtf8ComeAsBase64() {
    http.produce(topic, "{'key':'/w==','keyFormat':'base64','value':'wyg=','valueFormat':'base64'}")
        .expect(200);

    read("")
        .has("/records/0/key", "'/w=='")
        .has("/records/0/keyFormat", "'base64'")
        .has("/records/0/value", "'wyg='")
        .has("/records/0/valueFormat", "'base64'");
  }

  @Test
  void theStoredWordNullIsNotATombstone() {
    http.produce(topic, "{'value':'null','valueFormat':'text'}").expect(200);

    read("").has("/records/0/value", "'null'").has("/records/0/valueFormat", "'text'");
  }

  @Test
  void whiteSpaceAroundStoredJsonStillFits() {
    http.produce(topic, "{'value':' [1]\\n','valueFormat':'text'}").expect(200);

    read("").has("/records/0/value", "[1]").lacks("/records/0/valueFormat");
  }

  @Test
  void aConsumerPicksItsFormats() {
    http.produce(topic, "{'key':'7','value':[1]}").expect(200);

    http.consumer(
            "{'group':'%s','topics':['%s'],'keyFormat':'json','valueFormat':'base64'}",
            group, topic)
        .poll()
        .has("/records/0/key", "7")
        .has("/records/0/value", "'WzFd'");
  }

  @Test
  void whatWasReadCanBeSentOnToAnotherTopicAsItIs() {
    String source = unique("source");
    http.createTopic(source, 4);
    http.produce(
            source,
            "{'partition':3,'key':'k','value':{'n':1},'headers':[{'key':'h','value':null}]},"
                + "{'partition':3,'value':'/w==','valueFormat':'base64'},"
                + "{'partition':3,'key':'k','value':null}")
        .expect(200);
    TestResponse original = http.read(source, 3, "");

    http.post("/v1/topics/" + topic + "/records", "{'records':%s}", original.at("/records"))
        .expect(200);

    TestResponse copy = read("");
    for (String field : List.of("key", "value", "valueFormat", "headers", "timestamp")) {
      assertThat(copy.each("records", field)).hasSize(3).isEqualTo(original.each("records", field));
    }
  }

  private TestResponse read(String query) {
    return http.read(topic, 0, query).expect(200);
  }
}
