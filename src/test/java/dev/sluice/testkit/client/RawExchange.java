package dev.sluice.testkit.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A request that no HTTP client would send, written to a socket as it stands, and its answer. */
public record RawExchange(String head, String body) {
  /** Sends the request line and headers. A Host is added unless there is one. */
  public static RawExchange send(URI server, String... lines) {
    return exchange(server, /* thenEnd= */ false, lines);
  }

  /** The same, and then shows that no body will follow, whatever the headers promise. */
  public static RawExchange sendAndEnd(URI server, String... lines) {
    return exchange(server, /* thenEnd= */ true, lines);
  }

  /** Makes a GET, reads an answer that is a JSON list to its end, and resets the connection. */
  public static void readAndReset(URI server, String path) {
    try (var socket = new Socket(server.getHost(), server.getPort())) {
      socket.setSoTimeout(20_000);
      socket.setSoLinger(true, 0);
      socket
          .getOutputStream()
          .write(("GET " + path + " HTTP/1.1\r\nHost: localhost\r\n\r\n").getBytes(UTF_8));
      var answer = new StringBuilder();
      while (answer.indexOf("}]") < 0) {
        int next = socket.getInputStream().read();
        assertThat(next).as(answer::toString).isNotNegative();
        answer.append((char) next);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static RawExchange exchange(URI server, boolean thenEnd, String... lines) {
    var request = new ArrayList<>(List.of(lines));
    if (request.stream().noneMatch(line -> line.startsWith("Host:"))) {
      request.add("Host: " + server.getAuthority());
    }
    request.add("Connection: close\r\n\r\n");
    try (var socket = new Socket(server.getHost(), server.getPort())) {
      socket.setSoTimeout(20_000);
      socket.getOutputStream().write(String.join("\r\n", request).getBytes(ISO_8859_1));
      if (thenEnd) {
        socket.shutdownOutput();
      }
      String[] parts =
          new String(socket.getInputStream().readAllBytes(), UTF_8).split("\r\n\r\n", 2);
      return new RawExchange(parts[0], parts[1]);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Checks that the answer is a problem document with that status and code, and returns it. */
  public JsonNode refused(int status, String code) {
    assertThat(head)
        .as(body)
        .startsWith("HTTP/1.1 " + status)
        .contains("Content-Type: application/problem+json");
    JsonNode problem = JsonMapper.shared().readTree(body);
    assertThat(problem.path("status").intValue()).isEqualTo(status);
    assertThat(problem.path("code").stringValue()).isEqualTo(code);
    return problem;
  }

  /** A connection whose small receive buffer lets a response that is not read stall the server. */
  public static Socket connect(URI server, int receiveBytes, int timeoutMs) throws IOException {
    var socket = new Socket();
    socket.setReceiveBufferSize(receiveBytes);
    socket.setSoTimeout(timeoutMs);
    socket.connect(new InetSocketAddress(server.getHost(), server.getPort()));
    return socket;
  }

  /** The head of a POST, with the header that says how long its body is. */
  public static String postHead(String path, String framing) {
    return "POST %s HTTP/1.1\r\nHost: localhost\r\n%s\r\n\r\n".formatted(path, framing);
  }
}
