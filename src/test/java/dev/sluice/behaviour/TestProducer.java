package dev.sluice.behaviour;

import static org.assertj.core.api.Assertions.assertThat;

/** One holder of a producer. The test says which sequence each request gets. */
record TestProducer(TestClient http, String id, long epoch) {
  static TestProducer open(TestClient http, String body, Object... arguments) {
    TestResponse opened = http.post("/v1/producers", body, arguments).expect(201);
    return new TestProducer(
        http, opened.at("/producer").stringValue(), opened.at("/epoch").longValue());
  }

  static TestProducer named(TestClient http, String name) {
    return open(http, "{'name':'%s'}", name);
  }

  String path() {
    return "/v1/producers/" + id;
  }

  String query(long sequence) {
    return "?producer=" + id + "&epoch=" + epoch + "&sequence=" + sequence;
  }

  long nextSequence() {
    return http.get(path()).expect(200).at("/nextSequence").longValue();
  }

  /** Produces records, given as the JSON between the list's brackets. */
  TestResponse produce(long sequence, String topic, String records) {
    return http.post(
        "/v1/topics/" + topic + "/records" + query(sequence), "{'records':[" + records + "]}");
  }

  TestResponse transact(long sequence, String body, Object... arguments) {
    return http.post("/v1/transactions" + query(sequence), body, arguments);
  }

  /** Checks that a reply is the first one again, but for being marked as a duplicate. */
  static void assertRepeats(TestResponse retry, TestResponse first) {
    first.expect(200).has("/duplicate", "false");
    assertThat(retry.expect(200).text())
        .isEqualTo(first.text().replace("\"duplicate\":false", "\"duplicate\":true"));
  }
}
