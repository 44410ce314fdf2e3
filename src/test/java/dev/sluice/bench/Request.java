package dev.sluice.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

/** The bytes of an HTTP request, built once. Any number of connections can send them at once. */
record Request(ByteBuffer bytes) {
  /** Every request carries it, and only a server of {@link KeysRow} heeds it. */
  static final String SECRET = "the-secret-of-the-benchmark-on-loopback";

  static Request of(String method, String path, String body) {
    return of(method, path, "application/json", body);
  }

  static Request of(String method, String path, String type, String body) {
    String head =
        method
            + " "
            + path
            + " HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: "
            + type
            + "\r\nAuthorization: Bearer "
            + SECRET
            + "\r\nContent-Length: "
            + body.getBytes(UTF_8).length
            + "\r\n\r\n";
    return new Request(ByteBuffer.wrap((head + body).getBytes(UTF_8)));
  }

  static Request post(String path, String body) {
    return of("POST", path, body);
  }

  /** The same outside the heap, from where it is sent without a copy. */
  Request forReuse() {
    return new Request(ByteBuffer.allocateDirect(bytes.remaining()).put(bytes.duplicate()).flip());
  }
}
