package dev.sluice.testkit.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.http.HttpResponse;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A response. Its checks return it, so that they chain, and show the body when they fail. */
public final class TestResponse {
  private final String request;
  private final int status;
  private final Function<String, Optional<String>> headers;
  private final byte[] body;

  TestResponse(
      String request, int status, Function<String, Optional<String>> headers, byte[] body) {
    this.request = request;
    this.status = status;
    this.headers = headers;
    this.body = body;
  }

  TestResponse(HttpResponse<byte[]> response) {
    this(
        response.request().method() + " " + response.uri(),
        response.statusCode(),
        response.headers()::firstValue,
        response.body());
  }

  public int status() {
    return status;
  }

  public Optional<String> header(String name) {
    return headers.apply(name);
  }

  public String text() {
    return new String(body, UTF_8);
  }

  public JsonNode json() {
    return JsonMapper.shared().readTree(body);
  }

  /** The node at a JSON pointer, such as {@code /records/0/key}. */
  public JsonNode at(String pointer) {
    return json().at(pointer);
  }

  /** One field of every element of a top-level list. An absent list counts as empty. */
  public List<JsonNode> each(String list, String field) {
    return json().path(list).valueStream().map(element -> element.path(field)).toList();
  }

  public List<Integer> ints(String list, String field) {
    return each(list, field).stream().map(JsonNode::intValue).toList();
  }

  public List<String> strings(String list, String field) {
    return each(list, field).stream().map(JsonNode::stringValue).toList();
  }

  /** The values of the records, where they are the numbers that {@link TestClient#fill} writes. */
  public List<Integer> values() {
    return ints("records", "value");
  }

  public String cursor() {
    return at("/cursor").stringValue();
  }

  public TestResponse expect(int status) {
    assertThat(status()).as(this::toString).isEqualTo(status);
    return this;
  }

  /** Checks the node at a pointer against JSON, written as for {@link TestJson#text}. */
  public TestResponse has(String pointer, String expected, Object... arguments) {
    assertThat((Object) at(pointer))
        .as(() -> pointer + " of " + this)
        .isEqualTo(TestJson.tree(expected, arguments));
    return this;
  }

  /** Checks that an optional field is absent, null or an empty list. */
  public TestResponse lacks(String pointer) {
    JsonNode node = at(pointer);
    assertThat(node.isMissingNode() || node.isNull() || (node.isArray() && node.isEmpty()))
        .as(() -> pointer + " is absent from " + this)
        .isTrue();
    return this;
  }

  /** Checks that this is a problem document with that status and code. */
  public TestResponse refused(int status, String code) {
    expect(status).has("/code", "'%s'", code).has("/status", "%s", status);
    assertThat(header("Content-Type").orElse("")).startsWith("application/problem+json");
    return this;
  }

  /** Checks that this is an error of Kafka REST v2, whose message holds each of these words. */
  public TestResponse failed(int errorCode, String... words) {
    expect(errorCode < 1000 ? errorCode : errorCode / 100).has("/error_code", "%s", errorCode);
    assertThat(header("Content-Type")).hasValue(RestV2Client.GENERIC);
    assertThat(json().propertyNames()).containsExactly("error_code", "message");
    String message = at("/message").stringValue();
    assertThat(message).isNotBlank();
    assertThat(words).allSatisfy(word -> assertThat(message).contains(word));
    return this;
  }

  /** Checks that this is a 400 that blames that field. */
  public TestResponse invalid(String field) {
    return refused(400, "invalid-request").has("/field", "'%s'", field);
  }

  /** Checks that a problem's detail holds each of these. */
  public TestResponse saying(String... words) {
    assertThat(at("/detail").stringValue()).contains(words);
    return this;
  }

  @Override
  public String toString() {
    String text = text();
    return "(%s) %s %s"
        .formatted(request, status, text.substring(0, Math.min(text.length(), 2_000)));
  }
}
