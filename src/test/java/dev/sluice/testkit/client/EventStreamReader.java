package dev.sluice.testkit.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Reads server-sent events from a socket of its own, so that it reads only when it is asked to. */
public final class EventStreamReader implements AutoCloseable {
  /** An event, or a comment, whose text is then in {@code comment}. */
  public record StreamEvent(String id, String name, String data, String comment) {
    public JsonNode json() {
      return JsonMapper.shared().readTree(data);
    }
  }

  private static final Duration TIMEOUT = Duration.ofSeconds(20);

  private final Socket socket = new Socket();
  private final BufferedReader lines;
  private final List<String> head = new ArrayList<>();

  /** Opens a stream. HTTP/1.0 spares the test the chunks. */
  public EventStreamReader(URI server, String path, String... headers) throws IOException {
    socket.setReceiveBufferSize(32 * 1024);
    socket.setSoTimeout((int) TIMEOUT.toMillis());
    socket.connect(new InetSocketAddress(server.getHost(), server.getPort()));
    var request = new StringJoiner("\r\n", "", "\r\n\r\n");
    request.add("GET " + path + " HTTP/1.0").add("Host: " + server.getAuthority());
    Stream.of(headers).forEach(request::add);
    socket.getOutputStream().write(request.toString().getBytes(UTF_8));
    lines = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
    for (String line = lines.readLine(); !line.isEmpty(); line = lines.readLine()) {
      head.add(line);
    }
    assertThat(head.get(0)).startsWith("HTTP/1.1 200");
  }

  public List<String> head() {
    return head;
  }

  /** The next event, or null if the stream ends before it is whole. */
  public StreamEvent next() throws IOException {
    var fields = new HashMap<String, String>();
    for (String line = lines.readLine(); line != null; line = lines.readLine()) {
      if (line.isEmpty()) {
        return new StreamEvent(
            fields.get("id"), fields.get("event"), fields.get("data"), fields.get(""));
      }
      String[] parts = line.split(": ?", 2);
      fields.merge(parts[0], parts[1], (first, second) -> first + "\n" + second);
    }
    return null;
  }

  /** The next events that have data. */
  public List<StreamEvent> take(int count) throws IOException {
    var events = new ArrayList<StreamEvent>();
    // Keep-alives would hold off the socket's timeout for ever.
    Instant deadline = Instant.now().plus(TIMEOUT);
    while (events.size() < count) {
      assertThat(Instant.now()).as("the wait for event %s", events.size() + 1).isBefore(deadline);
      StreamEvent event = next();
      assertThat(event).as("event %s of %s", events.size() + 1, count).isNotNull();
      if (event.data() != null) {
        events.add(event);
      }
    }
    return events;
  }

  /**
   * The values of the next records, where they are the numbers that {@link TestClient#fill} writes.
   */
  public List<Integer> values(int count) throws IOException {
    return take(count).stream().map(event -> event.json().get("value").intValue()).toList();
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
