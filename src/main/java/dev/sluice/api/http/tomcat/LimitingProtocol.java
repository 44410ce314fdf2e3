package dev.sluice.api.http.tomcat;

import dev.sluice.memory.FileDescriptorLimits;
import dev.sluice.memory.MemoryPool;
import java.time.Duration;
import org.apache.coyote.Processor;
import org.apache.coyote.http11.Http11NioProtocol;
import org.springframework.util.unit.DataSize;

/** Tomcat's usual protocol, on a {@link LimitingEndpoint}. Tomcat creates it by its name. */
public final class LimitingProtocol extends Http11NioProtocol {
  private static final Duration ENDLESS = Duration.ofDays(10_000);

  public LimitingProtocol() {
    super(new LimitingEndpoint());
  }

  /**
   * The size of a response's buffer. Tomcat allocates three times this. Large responses raise it.
   */
  @Override
  public int getDesiredBufferSize() {
    return GrowingSocketBuffers.NARROW_BYTES;
  }

  @Override
  protected Processor createProcessor() {
    return new DrainingProcessor(this, getAdapter());
  }

  /** Tomcat's timeouts end a client that is silent, and its limiter one that is slow. */
  void configure(ConnectionOptions options, MemoryPool pool) {
    setKeepAliveTimeout(Math.toIntExact(options.idleTimeout().toMillis()));
    setConnectionTimeout(Math.toIntExact(options.stallTimeout().toMillis()));
    int descriptors = FileDescriptorLimits.ofProcess().forConnections();
    if (getMaxConnections() < 0 || getMaxConnections() > descriptors) {
      setMaxConnections(descriptors);
    }
    // In HTTP/2 both sides send at once, so a limiter would mistake a waiting poll for a slow
    // request.
    boolean takesTurns = findUpgradeProtocols().length == 0;
    ((LimitingEndpoint) getEndpoint())
        .configure(
            takesTurns ? options : new ConnectionOptions(ENDLESS, ENDLESS, DataSize.ofBytes(1)),
            pool,
            takesTurns);
  }
}
