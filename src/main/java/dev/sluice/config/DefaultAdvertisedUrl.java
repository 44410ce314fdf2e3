package dev.sluice.config;

import dev.sluice.engine.ErrorCode;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.springframework.boot.web.server.autoconfigure.ServerProperties;
import org.springframework.boot.web.server.context.WebServerInitializedEvent;
import org.springframework.context.ApplicationListener;
import org.springframework.stereotype.Component;

/**
 * The default of {@code sluice.replicas.advertised-url}. With {@code server.port=0}, it waits until
 * the server has a port.
 */
@Component
final class DefaultAdvertisedUrl
    implements Supplier<String>, ApplicationListener<WebServerInitializedEvent> {
  private static final long TIMEOUT_SECONDS = 10;

  private final ListenAddress address;
  private final CompletableFuture<Integer> port = new CompletableFuture<>();

  DefaultAdvertisedUrl(ListenAddress address, ServerProperties server) {
    this.address = address;
    Integer configured = server.getPort();
    if (configured != null && configured != 0) {
      port.complete(configured);
    }
  }

  @Override
  public void onApplicationEvent(WebServerInitializedEvent event) {
    if (event.getApplicationContext().getServerNamespace() == null) { // Else it is Actuator's.
      port.complete(event.getWebServer().getPort());
    }
  }

  @Override
  public String get() {
    try {
      return address.reachableUrl(port.copy().orTimeout(TIMEOUT_SECONDS, TimeUnit.SECONDS).join());
    } catch (CompletionException timedOut) {
      throw ErrorCode.ENGINE_UNAVAILABLE.because("The server is starting. Try again shortly.");
    }
  }
}
