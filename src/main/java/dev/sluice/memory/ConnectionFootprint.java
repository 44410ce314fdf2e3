package dev.sluice.memory;

/**
 * What Tomcat holds for one client, nearly all of it buffers.
 *
 * @param connectionBytes while the connection is open
 * @param requestBytes on top of that, from a request's first byte until its response is sent
 */
public record ConnectionFootprint(long connectionBytes, long requestBytes) {
  private static final ConnectionFootprint PLAIN = new ConnectionFootprint(14 * 1024, 48 * 1024);
  private static final ConnectionFootprint TLS = new ConnectionFootprint(74 * 1024, 58 * 1024);

  /** The buffer of a request's reader, which one that waits has let go of. */
  private static final int READER_BYTES = 16 * 1024;

  public static ConnectionFootprint of(boolean tls) {
    return tls ? TLS : PLAIN;
  }

  /** What a request holds while the rest of it has yet to arrive. */
  public long unfinishedBytes() {
    return requestBytes + READER_BYTES;
  }
}
