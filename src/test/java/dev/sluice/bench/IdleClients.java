package dev.sluice.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.awaitility.Awaitility;

/** Clients that hold a connection each, and the requests with which they wait or stall. */
final class IdleClients implements AutoCloseable {
  private static final int WAIT_MS = 60_000;

  private final BenchServer server;
  private final List<BenchConnection> connections = new ArrayList<>();

  IdleClients(BenchServer server) {
    this.server = server;
  }

  /** Creates a consumer, and gives a poll of it that waits if the topic is empty. */
  static BenchRequest poll(BenchConnection connection, String topic) {
    String options = "{\"partitions\":[{\"topic\":\"%s\",\"partition\":0}]}".formatted(topic);
    var created = connection.call(BenchRequest.post("/v1/consumers", options)).json();
    return BenchRequest.post(
        "/v1/consumers/" + created.get("id").asString() + "/poll",
        "{\"cursor\":%s,\"waitMs\":%s}".formatted(created.get("cursor"), WAIT_MS));
  }

  /** A read of up to 64 MiB from the start of a topic, which waits if that is empty. */
  static BenchRequest read(String topic) {
    String query = "?maxRecords=100000&maxBytes=" + (64 << 20) + "&waitMs=" + WAIT_MS;
    return BenchRequest.of("GET", "/v1/topics/" + topic + "/partitions/0/records" + query, "");
  }

  /** A request that stalls before its last byte. */
  static BenchRequest unfinished(BenchRequest whole) {
    return new BenchRequest(whole.bytes().slice(0, whole.bytes().remaining() - 1));
  }

  /** Adds a client, which takes these steps and then stays. */
  void add(Consumer<BenchConnection> steps) {
    BenchConnection connection = server.connect();
    connections.add(connection);
    steps.accept(connection);
  }

  void send(BenchRequest request) {
    add(connection -> connection.send(request));
  }

  /** Waits until the server counts exactly this many waiting requests and streams. */
  void awaitWaiting(int requests) {
    Awaitility.await()
        .pollDelay(Duration.ZERO)
        .atMost(Duration.ofSeconds(45))
        .untilAsserted(
            () -> assertThat(server.metric("sluice_waiting_requests")).isEqualTo(requests));
  }

  /** Reads an answer on each connection. */
  List<Integer> statuses() {
    return connections.stream().map(BenchConnection::receive).toList();
  }

  @Override
  public void close() {
    connections.forEach(BenchConnection::close);
  }
}
