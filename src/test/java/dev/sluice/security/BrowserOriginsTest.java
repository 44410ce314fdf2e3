package dev.sluice.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.SharedServerTestBase;
import dev.sluice.testkit.TestServer;
import dev.sluice.testkit.client.RawExchange;
import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.client.TestJson;
import dev.sluice.testkit.client.TestResponse;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a web page may do to a server on its user's machine. */
class BrowserOriginsTest extends SharedServerTestBase {
  private static final String APP = "https://app.example";

  @ParameterizedTest
  @ValueSource(strings = {APP, "null", "http://127.0.0.1:1"})
  void aForeignPageChangesNothing(String origin) {
    TestResponse reply = createTopicFrom(http, origin).refused(403, "forbidden");

    assertThat(reply.header("Access-Control-Allow-Origin")).isEmpty();
    http.get("/v1/topics/" + topic).expect(404);
  }

  @Test
  void theServersOwnPagePasses() {
    createTopicFrom(http, url.toString()).expect(201);
  }

  @ParameterizedTest
  @ValueSource(strings = {"/v1/topics", "/v3/api-docs", "/actuator/health"})
  void aPageWhoseNameWasPointedAtLoopbackReadsNothing(String path) {
    String line = "GET " + path + " HTTP/1.1";

    RawExchange.send(url, line, "Host: app.example:" + url.getPort()).refused(403, "forbidden");

    assertThat(RawExchange.send(url, line, "Host: localhost").head()).startsWith("HTTP/1.1 200");
  }

  @Test
  void aListedPagePassesItsPreflightAndCanReadAnswersAndErrors() {
    try (var server = TestServer.start("sluice.security.allowed-origins=" + APP)) {
      TestClient client = server.client();
      TestResponse preflight =
          client.send(
              client
                  .request("/v1/topics")
                  .method("OPTIONS", BodyPublishers.noBody())
                  .header("Origin", APP)
                  .header("Access-Control-Request-Method", "POST")
                  .header("Access-Control-Request-Headers", "content-type"));
      TestResponse created = createTopicFrom(client, APP).expect(201);
      TestResponse refused = createTopicFrom(client, APP).refused(409, "topic-exists");

      assertThat(preflight.expect(204).header("Access-Control-Allow-Headers"))
          .contains("content-type");
      assertThat(List.of(preflight, created, refused))
          .allSatisfy(
              reply -> assertThat(reply.header("Access-Control-Allow-Origin")).contains(APP));
      createTopicFrom(client, "https://other.example").refused(403, "forbidden");
    }
  }

  private TestResponse createTopicFrom(TestClient client, String origin) {
    byte[] body = TestJson.text("{'name':'%s'}", topic).getBytes(UTF_8);
    return client.postBytes("/v1/topics", body, "Origin", origin, "Content-Type", "text/plain");
  }
}
