package dev.sluice.api.http.tomcat;

import dev.sluice.api.http.tomcat.UnreadBodyValve.UnreadBodyHandler;
import dev.sluice.engine.Limits;
import dev.sluice.memory.MemoryPool;
import dev.sluice.security.SecurityOptions;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.tomcat.servlet.TomcatServletWebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.stereotype.Component;
import org.springframework.util.function.SingletonSupplier;

/**
 * Installs this package's protocol and valves. It has no order, so it runs after Spring Boot has
 * applied the {@code server.*} settings, some of which it reads.
 */
@Component
final class TomcatCustomizer
    implements WebServerFactoryCustomizer<TomcatServletWebServerFactory>, MeterBinder {
  private final ConnectionOptions options;
  private final SecurityOptions security;
  private final Limits limits;
  private final MemoryPool pool;
  private final ObjectProvider<UnreadBodyHandler> unreadBodies;
  private final List<LimitingProtocol> installed = new CopyOnWriteArrayList<>();

  TomcatCustomizer(
      ConnectionOptions options,
      SecurityOptions security,
      Limits limits,
      MemoryPool pool,
      ObjectProvider<UnreadBodyHandler> unreadBodies) {
    this.options = options;
    this.security = security;
    this.limits = limits;
    this.pool = pool;
    this.unreadBodies = unreadBodies;
  }

  @Override
  public void customize(TomcatServletWebServerFactory factory) {
    factory.setProtocol(LimitingProtocol.class.getName());
    factory.addConnectorCustomizers(
        connector -> {
          // curl -d labels its body as a form, which the first getParameter would otherwise
          // consume.
          connector.setParseBodyMethods("");
          var protocol = (LimitingProtocol) connector.getProtocolHandler();
          protocol.configure(options, pool);
          installed.add(protocol);
        });
    factory.addEngineValves(
        new UnreadBodyValve(SingletonSupplier.of(unreadBodies::getObject)::obtain));
    if (security.countsBytes()) {
      factory.addContextValves(new ByteQuotaValve(limits));
    }
  }

  @Override
  public void bindTo(MeterRegistry meters) {
    Gauge.builder("sluice.connections", this::connections)
        .description("Open connections")
        .register(meters);
  }

  /** Tomcat also counts the one that it is waiting to accept. */
  private long connections() {
    return installed.stream().mapToLong(each -> Math.max(0, each.getConnectionCount() - 1)).sum();
  }
}
