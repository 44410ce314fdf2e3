package dev.sluice.testkit.client;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A consumer as a well-behaved client drives it: each poll sends the last cursor received. */
public final class TestConsumer {
  private final TestClient http;
  private final TestResponse created;
  private volatile String cursor;

  TestConsumer(TestClient http, TestResponse created) {
    this.http = http;
    this.created = created;
    this.cursor = created.cursor();
  }

  /** The answer to its creation. */
  public TestResponse created() {
    return created;
  }

  public String id() {
    return created.at("/id").stringValue();
  }

  public String path() {
    return "/v1/consumers/" + id();
  }

  /** The last cursor that a successful poll or seek returned. */
  public String cursor() {
    return cursor;
  }

  /** Takes what is there, without waiting. */
  public TestResponse poll() {
    return poll(500);
  }

  public TestResponse poll(int maxRecords) {
    return pollWith("'waitMs':0,'maxRecords':" + maxRecords).join().expect(200);
  }

  /** Starts a poll with these fields beside the cursor. */
  public CompletableFuture<TestResponse> pollWith(String fields) {
    return http.postAsync(path() + "/poll", "{'cursor':'%s'," + fields + "}", cursor)
        .thenApply(this::remember);
  }

  /** Polls with some other cursor than the last, as after a lost response. */
  public TestResponse pollFrom(String otherCursor) {
    return remember(post("poll", "{'cursor':'%s','waitMs':0}", otherCursor));
  }

  /** Commits the last cursor. */
  public TestResponse commit() {
    return post("commit", "{'cursor':'%s'}", cursor).expect(200);
  }

  public TestResponse seek(String body, Object... arguments) {
    return remember(post("seek", body, arguments));
  }

  public TestResponse heartbeat() {
    return post("heartbeat", "");
  }

  public TestResponse describe() {
    return http.get(path());
  }

  /** The numbers of the partitions that it holds now. */
  public List<Integer> partitions() {
    return describe().expect(200).ints("assignment", "partition");
  }

  /** Leaves without acknowledging anything. */
  public void leave() {
    http.delete(path()).expect(204);
  }

  /** Posts to one of the consumer's routes, and does not remember a cursor in the answer. */
  public TestResponse post(String route, String body, Object... arguments) {
    return http.post(path() + "/" + route, body, arguments);
  }

  private TestResponse remember(TestResponse reply) {
    if (reply.status() == 200) {
      cursor = reply.cursor();
    }
    return reply;
  }
}
