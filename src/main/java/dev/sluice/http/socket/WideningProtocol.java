package dev.sluice.http.socket;

import java.util.concurrent.Semaphore;
import org.apache.coyote.http11.Http11NioProtocol;
import org.apache.tomcat.util.net.NioChannel;
import org.apache.tomcat.util.net.NioEndpoint;
import org.apache.tomcat.util.net.SocketBufferHandler;
import org.springframework.boot.tomcat.servlet.TomcatServletWebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.stereotype.Component;

/** Tomcat's usual protocol, with {@link WideningBuffers}. Tomcat creates it by its name. */
public final class WideningProtocol extends Http11NioProtocol {
  /** Wide buffers take at most this part of the heap. */
  private static final int HEAP_DIVISOR = 64;

  public WideningProtocol() {
    super(new Endpoint());
  }

  /** A response's own buffer, which Tomcat triples. One that needs more asks for it. */
  @Override
  public int getDesiredBufferSize() {
    return WideningBuffers.NARROW_BYTES;
  }

  @Component
  static final class Installer
      implements WebServerFactoryCustomizer<TomcatServletWebServerFactory> {
    @Override
    public void customize(TomcatServletWebServerFactory factory) {
      factory.setProtocol(WideningProtocol.class.getName());
    }
  }

  private static final class Endpoint extends NioEndpoint {
    private final Semaphore wideBuffers =
        new Semaphore(
            (int) (Runtime.getRuntime().maxMemory() / HEAP_DIVISOR / WideningBuffers.WIDE_BYTES));

    Endpoint() {
      // Tomcat would keep a closed connection's buffers for the next, and never free them.
      socketProperties.setBufferPool(0);
    }

    @Override
    protected NioChannel createChannel(SocketBufferHandler usual) {
      // TLS sends one record of 16 KiB at a time, however much is buffered.
      return super.createChannel(
          isSSLEnabled()
              ? usual
              : new WideningBuffers(
                  socketProperties.getAppReadBufSize(),
                  socketProperties.getAppWriteBufSize(),
                  wideBuffers));
    }
  }
}
