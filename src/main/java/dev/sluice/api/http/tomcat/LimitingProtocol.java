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

  /** A response's own buffer, which Tomcat triples. One that needs more asks for it. */
  @Override
  public int getDesiredBufferSize() {
    return GrowingSocketBuffers.NARROW_BYTES;
  }

  @Override
  protected Processor createProcessor() {
    return new DrainingProcessor(this, getAdapter());
  }

  /** Tomcat's timeouts end a client that is silent, and the guards one that is slow. */
  void configure(ConnectionOptions options, MemoryPool pool) {
    setKeepAliveTimeout(Math.toIntExact(options.idleTimeout().toMillis()));
    setConnectionTimeout(Math.toIntExact(options.stallTimeout().toMillis()));
    int descriptors = FileDescriptorLimits.ofProcess().forConnections();
    if (getMaxConnections() < 0 || getMaxConnections() > descriptors) {
      setMaxConnections(descriptors);
    }
    // HTTP/2 takes no turns, so a guard would mistake a waiting poll for a slow request.
    boolean takesTurns = findUpgradeProtocols().length == 0;
    ((LimitingEndpoint) getEndpoint())
        .configure(
            takesTurns ? options : new ConnectionOptions(ENDLESS, ENDLESS, DataSize.ofBytes(1)),
            pool,
            takesTurns);
  }
}
