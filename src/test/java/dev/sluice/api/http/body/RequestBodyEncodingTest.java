package dev.sluice.api.http.body;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.SharedServerTestBase;
import dev.sluice.testkit.client.RestV2Client;
import dev.sluice.testkit.client.TestJson;
import dev.sluice.testkit.client.TestResponse;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.net.http.HttpRequest.BodyPublishers;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How a body is labelled, encoded and sent must not change the records in it. */
public class RequestBodyEncodingTest extends SharedServerTestBase {
  private static final String BODY = TestJson.text("{'records':[{'value':'é&a=%s'}]}", "b");
  private static final int LIMIT = 16 << 20;

  private final String records = "/v1/topics/" + topic + "/records";

  @BeforeEach
  void createTopic() {
    http.createTopic(topic, 1);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "application/x-www-form-urlencoded",
        "text/plain",
        "application/vnd.kafka.v2+json",
        "APPLICATION/JSON;charset=\"UTF-8\""
      })
  void whatMayBeJsonIsReadAsJsonEvenBesideAQuery(String type) {
    assertWritten(
        http.postBytes(records + "?acks=all", BODY.getBytes(UTF_8), "Content-Type", type));
  }

  @ParameterizedTest
  @CsvSource({
    "Content-Type, application/xml",
    "Content-Type, json",
    "Content-Type, text/plain;charset=klingon",
    "Content-Encoding, br",
    "Content-Encoding, 'gzip, gzip'"
  })
  void anyOtherLabelIsRefusedByName(String header, String value) {
    http.postBytes(records, BODY.getBytes(UTF_8), header, value)
        .refused(415, "unsupported-media-type")
        .saying(value);
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE"})
  void aByteOrderMarkOutranksTheDeclaredCharset(Charset charset) {
    assertWritten(
        http.postBytes(
            records,
            ("\ufeff" + BODY).getBytes(charset),
            "Content-Type",
            "text/plain;charset=ISO-8859-1"));
  }

  @Test
  void aDeclaredCharsetIsUsedAndAnUndeclaredOneIsNotGuessed() {
    byte[] latin = BODY.getBytes(ISO_8859_1);
    byte[] utf16 = BODY.getBytes(UTF_16);
    http.postBytes(records, latin)
        .refused(400, "invalid-request")
        .saying("UTF-8", "line 1, column 23");
    http.postBytes(records, BODY.getBytes(UTF_16LE))
        .refused(400, "invalid-request")
        .saying("UTF-16");
    http.postBytes(records, Arrays.copyOf(utf16, utf16.length - 1))
        .refused(400, "invalid-request")
        .saying("UTF-16");
    assertWritten(http.postBytes(records, latin, "Content-Type", "text/plain; charset=ISO-8859-1"));
  }

  @Test
  void theLimitIsExactHoweverTheBodyIsSent() throws IOException {
    byte[] above = Arrays.copyOf(BODY.getBytes(UTF_8), LIMIT + 1);
    Arrays.fill(above, BODY.getBytes(UTF_8).length, above.length, (byte) ' ');
    byte[] full = Arrays.copyOf(above, LIMIT);

    http.postBytes(records, above).refused(413, "request-too-large");
    chunked(above).refused(413, "request-too-large");
    gzipped(gzip(above)).refused(413, "request-too-large");
    assertWritten(http.postBytes(records, full));
    chunked(full).expect(200);
    gzipped(gzip(full)).expect(200);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          /v1/topics/%s/raw?split=lines | text/plain                         | %s
          /v1/topics/%s/records         | application/json                   | {'records':[%s{'value':1}]}
          /topics/%s                    | application/vnd.kafka.json.v2+json | {'records':[%s{'value':1}]}
          """)
  void theLimitCountsConvertedBytes(String path, String type, String envelope) {
    String record = TestJson.text("{'value':'%s'},\n", "€".repeat(100_000));
    byte[] body =
        TestJson.text(envelope, record.repeat(56)).getBytes(Charset.forName("windows-1252"));

    TestResponse reply =
        http.postBytes(
            path.replace("%s", topic), body, "Content-Type", type + ";charset=windows-1252");

    assertThat(reply.expect(413).text()).contains("UTF-8", "sluice.limits.request-size");
    assertThat(http.highWatermarks(topic)).containsExactly(0);
  }

  @Test
  void restV2RefusesACharsetThatIsUnknown() {
    http.postBytes(
            "/topics/" + topic,
            BODY.getBytes(UTF_8),
            "Content-Type",
            RestV2Client.typeOf("json") + ";charset=klingon")
        .failed(415);
  }

  @ParameterizedTest
  @CsvSource({"'', 413", "?acks=2, 400", "/nowhere, 404"})
  void aClientThatSendsEverythingBeforeItReadsStillGetsTheRefusal(String suffix, int status)
      throws IOException {
    try (var socket = new Socket(url.getHost(), url.getPort())) {
      String head =
          "POST %s HTTP/1.1\r\nHost: %s\r\nContent-Length: %s\r\n\r\n"
              .formatted(records + suffix, url.getAuthority(), 2 * LIMIT);
      socket.getOutputStream().write(head.getBytes(UTF_8));
      socket.getOutputStream().write(new byte[2 * LIMIT]);

      assertThat(new String(socket.getInputStream().readNBytes(12), UTF_8))
          .isEqualTo("HTTP/1.1 " + status);
    }
  }

  @Test
  void gzipThatIsCutShortOrIsNoneWritesNothing() throws IOException {
    byte[] whole = gzip(BODY.getBytes(UTF_8));
    gzipped(Arrays.copyOf(whole, whole.length - 3)).refused(400, "invalid-request").saying("gzip");
    gzipped(BODY.getBytes(UTF_8)).refused(400, "invalid-request").saying("gzip");
    assertWritten(gzipped(whole));
  }

  @Test
  void aMultipartBodyIsRawLikeAnyOther() {
    String body = "--b\r\nContent-Disposition: form-data; name=\"partition\"\r\n\r\n7\r\n--b--\r\n";
    http.postBytes(
            "/v1/topics/" + topic + "/raw?key=k",
            body.getBytes(UTF_8),
            "Content-Type",
            "multipart/form-data; boundary=b")
        .expect(200);

    assertThat(http.read(topic, 0, "").strings("records", "value")).containsExactly(body);
  }

  @Test
  void aKeyCopiedToEveryLineCountsTowardsTheLimit() {
    String raw = "/v1/topics/" + topic + "/raw?split=lines&key=" + "k".repeat(4000);
    http.postBytes(raw, "1\n".repeat(5000).getBytes(UTF_8)).refused(413, "request-too-large");
    http.postBytes(raw, "1\n".repeat(50).getBytes(UTF_8)).expect(200);
  }

  private void assertWritten(TestResponse reply) {
    reply.expect(200);
    assertThat(http.read(topic, 0, "").strings("records", "value")).containsExactly("é&a=b");
  }

  private TestResponse chunked(byte[] body) {
    return http.send(
        http.request(records)
            .POST(BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(body))));
  }

  private TestResponse gzipped(byte[] body) {
    return http.postBytes(records, body, "Content-Encoding", "gzip");
  }

  public static byte[] gzip(byte[] bytes) throws IOException {
    var packed = new ByteArrayOutputStream();
    try (var out = new GZIPOutputStream(packed)) {
      out.write(bytes);
    }
    return packed.toByteArray();
  }
}
