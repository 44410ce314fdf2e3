package dev.sluice.api.http.body;

import dev.sluice.api.http.async.AsyncRequests;
import dev.sluice.api.http.tomcat.UnreadBodyValve;
import dev.sluice.engine.Limits;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.tomcat.servlet.TomcatServletWebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.stereotype.Component;

/** Has Tomcat leave request bodies to this package, whatever their media type and their fate. */
@Component
final class UnreadBodyCustomizer
    implements WebServerFactoryCustomizer<TomcatServletWebServerFactory> {
  /** A refused body is read to its end if it is at most this many times the size limit. */
  private static final long DROPPED_BODIES = 4;

  private final Limits limits;
  private final ObjectProvider<AsyncRequests> requests;

  UnreadBodyCustomizer(Limits limits, ObjectProvider<AsyncRequests> requests) {
    this.requests = requests;
    this.limits = limits;
  }

  @Override
  public void customize(TomcatServletWebServerFactory factory) {
    // curl -d labels its body as a form, which the first getParameter would otherwise consume.
    factory.addConnectorCustomizers(connector -> connector.setParseBodyMethods(""));
    factory.addEngineValves(
        new UnreadBodyValve(requests::getObject, DROPPED_BODIES * limits.requestSize()));
  }
}
