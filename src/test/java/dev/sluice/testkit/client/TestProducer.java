package dev.sluice.testkit.client;

import static org.assertj.core.api.Assertions.assertThat;

/** One holder of a producer. The test says which sequence each request gets. */
public record TestProducer(TestClient http, String id, long epoch) {
  public static TestProducer open(TestClient http, String body, Object... arguments) {
    TestResponse opened = http.post("/v1/producers", body, arguments).expect(201);
    return new TestProducer(
        http, opened.at("/producer").stringValue(), opened.at("/epoch").longValue());
  }

  public static TestProducer named(TestClient http, String name) {
    return open(http, "{'name':'%s'}", name);
  }

  public String path() {
    return "/v1/producers/" + id;
  }

  public String query(long sequence) {
    return "?producer=" + id + "&epoch=" + epoch + "&sequence=" + sequence;
  }

  public long nextSequence() {
    return http.get(path()).expect(200).at("/nextSequence").longValue();
  }

  /** Produces records, given as the JSON between the list's brackets. */
  public TestResponse produce(long sequence, String topic, String records) {
    return http.post(
        "/v1/topics/" + topic + "/records" + query(sequence), "{'records':[" + records + "]}");
  }

  public TestResponse transact(long sequence, String body, Object... arguments) {
    return http.post("/v1/transactions" + query(sequence), body, arguments);
  }

  /** Checks that a reply is the first one again, but for being marked as a duplicate. */
  public static void assertRepeats(TestResponse retry, TestResponse first) {
    first.expect(200).has("/duplicate", "false");
    assertThat(retry.expect(200).text())
        .isEqualTo(first.text().replace("\"duplicate\":false", "\"duplicate\":true"));
  }
}
