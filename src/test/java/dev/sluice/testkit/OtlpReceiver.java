package dev.sluice.testkit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Takes the spans that a server exports, and keeps their bytes as characters. */
public final class OtlpReceiver implements AutoCloseable {
  private final List<String> exported = new CopyOnWriteArrayList<>();
  private final HttpServer server;

  public OtlpReceiver() {
    try {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    server.createContext(
        "/",
        exchange -> {
          String body = new String(exchange.getRequestBody().readAllBytes(), ISO_8859_1);
          exported.add(exchange.getRequestURI() + " " + body);
          exchange.sendResponseHeaders(200, -1);
          exchange.close();
        });
    server.start();
  }

  /** How the id of a trace or a span shows in {@link #exported}. */
  public static String id(String hex) {
    return new String(HexFormat.of().parseHex(hex), ISO_8859_1);
  }

  public String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  /** The path and the body of each request. */
  public String exported() {
    return String.join("", exported);
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
