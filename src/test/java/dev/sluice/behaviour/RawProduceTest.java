package dev.sluice.behaviour;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.Charset;
import java.util.Base64;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RawProduceTest extends Behaviour {
  private final String raw = "/v1/topics/" + topic + "/raw";

  @ParameterizedTest
  @ValueSource(
      strings = {
        "image/png",
        "application/json",
        "application/x-www-form-urlencoded",
        "multipart/form-data; boundary=x",
        "text/plain; charset=utf-16"
      })
  void aBodyOfAnyTypeIsOneValueUntouched(String type) {
    http.createTopic(topic, 1);
    byte[] body = new byte[256];
    for (int i = 0; i < body.length; i++) {
      body[i] = (byte) (255 - i);
    }

    http.postBytes(raw, body, "Content-Type", type)
        .expect(200)
        .has("/offsets", "[{'partition':0,'offset':0}]");

    http.read(topic, 0, "valueFormat=base64")
        .has("/records/0/value", "'%s'", Base64.getEncoder().encodeToString(body));
  }

  @Test
  void theQueryGivesTheKeyOrThePartition() {
    http.createTopic(topic, 12);

    http.post(raw + "?key=%C3%A9%E2%82%AC", "1").has("/offsets/0/partition", "1");
    http.post(raw + "?key=abc&partition=5", "2").has("/offsets/0/partition", "5");
    http.post(raw + "?partition=12", "3").refused(404, "partition-not-found");

    http.read(topic, 1, "").has("/records/0/key", "'é€'");
  }

  @Test
  void linesThatEndInCrAloneAreRefusedAndNotStoredAsOne() {
    http.createTopic(topic, 1);

    http.post(raw + "?split=lines", "one\rtwo\r")
        .refused(400, "invalid-request")
        .has("/line", "1")
        .saying("CR");
    http.post(raw + "?split=lines", "a lone line\r").expect(200);
    http.post(raw + "?split=lines", "a\rb\ndone").expect(200);

    assertThat(http.read(topic, 0, "valueFormat=text").strings("records", "value"))
        .containsExactly("a lone line", "a\rb", "done");
  }

  @ParameterizedTest
  @ValueSource(strings = {"[\n{'id':1},\n{'id':2}\n]", "{\n  'id': 1\n}"})
  void jsonThatSpansLinesIsToldThatEachLineMustBeWhole(String file) {
    http.createTopic(topic, 1);

    http.post(raw + "?split=lines&keyPointer=/id", file)
        .refused(400, "invalid-request")
        .saying("line 1", "one whole JSON value");
  }

  @Test
  void anEmptyBodyIsAnEmptyValue() {
    http.createTopic(topic, 1);

    http.post(raw, "").expect(200);

    http.read(topic, 0, "valueFormat=text").has("/records/0/value", "''");
  }

  @ParameterizedTest
  @CsvSource({
    "UTF-8, false, false",
    "UTF-8, true, true",
    "UTF-16LE, true, true",
    "UTF-16BE, true, false"
  })
  void linesAreTheSameHoweverTheFileWasSaved(Charset charset, boolean mark, boolean crlf) {
    http.createTopic(topic, 1);
    String file = (mark ? "\uFEFF" : "") + "one\n\n  \n twö \nthree";

    http.postBytes(raw + "?split=lines", file.replace("\n", crlf ? "\r\n" : "\n").getBytes(charset))
        .expect(200);

    assertThat(http.read(topic, 0, "valueFormat=text").strings("records", "value"))
        .containsExactly("one", " twö ", "three");
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-16LE", "UTF-16BE"})
  void linesInUtf16NeedAMarkOrADeclaredCharset(Charset charset) {
    http.createTopic(topic, 1);
    byte[] file = "a\r\nb\r\n".getBytes(charset);

    http.postBytes(raw + "?split=lines", file)
        .refused(400, "invalid-request")
        .saying("UTF-16 without a byte order mark");
    http.postBytes(raw + "?split=lines", file, "Content-Type", "text/plain; charset=" + charset)
        .expect(200);
    http.post(raw + "?split=lines", "\0\0\0c").expect(200);

    assertThat(http.read(topic, 0, "valueFormat=text").strings("records", "value"))
        .containsExactly("a", "b", "\0\0\0c");
  }

  @Test
  void aPointerTakesEachKeyFromItsLine() {
    http.createTopic(topic, 12);

    Reply written =
        http.post(
            raw + "?split=lines&keyPointer=/user/id",
            "{'id':'x','user':{'id':'abc'}}\n{'user':{'id':21}}\n");

    assertThat(written.ints("offsets", "partition")).containsExactly(3, 0);
    http.read(topic, 0, "")
        .has("/records/0/key", "'21'")
        .has("/records/0/value", "{'user':{'id':21}}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"{'other':1}", "not json"})
  void aLineWithoutTheKeyIsRefusedByItsNumberInTheFile(String line) {
    http.createTopic(topic, 1);

    Reply refusal =
        http.post(raw + "?split=lines&keyPointer=/id", "{'id':1}\n\n" + line + "\n")
            .refused(400, "invalid-request");

    refusal.has("/line", "3").saying("line 3");
    assertThat(http.highWatermarks(topic)).containsExactly(0);
  }

  @Test
  void aLineThatItsTopicCannotTakeIsRefusedByItsNumberToo() {
    http.createTopic(topic, 1);

    http.post(raw + "?split=lines", "a\n\n" + "x".repeat((1 << 20) + 1))
        .refused(413, "record-too-large")
        .has("/line", "3");
    http.post(raw + "?split=lines", "a\n".repeat(100_001))
        .refused(422, "limit-exceeded")
        .has("/line", "100001");
  }

  @Test
  void aValueAboveOneMebibyteIsRefusedByDefault() {
    http.createTopic(topic, 1);

    http.postBytes(raw, new byte[(1 << 20) + 1]).refused(413, "record-too-large");
    http.postBytes(raw, new byte[1_000_000]).expect(200);
  }
}
