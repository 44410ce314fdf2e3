package dev.sluice.testkit.client;

import java.net.http.HttpRequest.BodyPublishers;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Requests as the clients of Kafka REST v2 make them. Bodies are as for {@link TestJson#text}. */
public record RestV2Client(TestClient http) {
  public static final String GENERIC = "application/vnd.kafka.v2+json";

  public static String typeOf(String format) {
    return "application/vnd.kafka." + format + ".v2+json";
  }

  /** Headers alternate between name and value. An empty body is none. */
  public TestResponse send(String method, String path, String body, String... headers) {
    var request =
        http.request(path)
            .method(
                method,
                body.isEmpty()
                    ? BodyPublishers.noBody()
                    : BodyPublishers.ofString(TestJson.text(body)));
    return http.send(headers.length == 0 ? request : request.headers(headers));
  }

  public TestResponse post(String path, String body, Object... arguments) {
    return send("POST", path, TestJson.text(body, arguments), "Content-Type", GENERIC);
  }

  /** Produces records, given as the JSON between the list's brackets. */
  public TestResponse produce(String target, String format, String records, Object... arguments) {
    return send(
        "POST",
        "/topics/" + target,
        TestJson.text("{'records':[" + records + "]}", arguments),
        "Content-Type",
        typeOf(format));
  }

  public TestInstance create(String group, String options) {
    TestResponse created = post("/consumers/" + group, options).expect(200);
    return new TestInstance(
        this,
        "/consumers/" + group + "/instances/" + created.at("/instance_id").stringValue(),
        created);
  }

  /** An instance that reads a topic as JSON from its beginning. */
  public TestInstance subscribed(String group, String topic, String moreOptions) {
    String more = moreOptions.isEmpty() ? "" : "," + moreOptions;
    return create(group, "{'format':'json','auto.offset.reset':'earliest'" + more + "}")
        .subscribe(topic);
  }

  public record TestInstance(RestV2Client v2, String path, TestResponse created) {
    public TestResponse get(String route) {
      return v2.http.get(path + "/" + route);
    }

    public TestResponse post(String route, String body, Object... arguments) {
      return v2.post(path + "/" + route, body, arguments);
    }

    public TestInstance subscribe(String topic) {
      post("subscription", "{'topics':['%s']}", topic).expect(204);
      return this;
    }

    public TestResponse assign(String topic, int partition) {
      return post(
          "assignments", "{'partitions':[{'topic':'%s','partition':%s}]}", topic, partition);
    }

    /** A poll that does not wait. */
    public TestResponse poll() {
      return get("records?timeout=0");
    }

    /** A poll that waits for long. */
    public CompletableFuture<TestResponse> pollLater() {
      return v2.http.sendAsync(v2.http.request(path + "/records?timeout=30000"));
    }

    /** The next poll's values, where they are the numbers that {@link TestClient#fill} writes. */
    public List<Integer> values() {
      return valuesOf(poll());
    }

    /** Sends an offset in partition 0 as a commit or a seek. */
    public TestResponse send(String route, String topic, long offset) {
      return post(route, "{'offsets':[{'topic':'%s','partition':0,'offset':%s}]}", topic, offset);
    }

    public TestResponse committed(String topic, int partition) {
      String body =
          TestJson.text("{'partitions':[{'topic':'%s','partition':%s}]}", topic, partition);
      return v2.send("GET", path + "/offsets", body, "Content-Type", GENERIC).expect(200);
    }

    public TestResponse delete() {
      return v2.http.delete(path);
    }
  }

  public static List<Integer> valuesOf(TestResponse poll) {
    return poll.expect(200)
        .json()
        .valueStream()
        .map(record -> record.path("value").intValue())
        .toList();
  }
}
