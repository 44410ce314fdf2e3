package dev.sluice.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

/** The bytes of an HTTP request, built once. Any number of connections can send them at once. */
record BenchRequest(ByteBuffer bytes) {
  /** Every request carries it, and only a server of {@link KeysAndMetricsScenario} heeds it. */
  static final String SECRET = "the-secret-of-the-benchmark-on-loopback";

  static BenchRequest of(String method, String path, String body) {
    return of(method, path, "application/json", body);
  }

  static BenchRequest of(String method, String path, String type, String body) {
    String head = head(method, path, type, body.getBytes(UTF_8).length);
    return new BenchRequest(ByteBuffer.wrap((head + body).getBytes(UTF_8)));
  }

  static String head(String method, String path, String type, int bodyBytes) {
    return method
        + " "
        + path
        + " HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: "
        + type
        + "\r\nAuthorization: Bearer "
        + SECRET
        + "\r\nContent-Length: "
        + bodyBytes
        + "\r\n\r\n";
  }

  static BenchRequest post(String path, String body) {
    return of("POST", path, body);
  }

  /** The same outside the heap, from where it is sent without a copy. */
  BenchRequest forReuse() {
    return new BenchRequest(
        ByteBuffer.allocateDirect(bytes.remaining()).put(bytes.duplicate()).flip());
  }
}
