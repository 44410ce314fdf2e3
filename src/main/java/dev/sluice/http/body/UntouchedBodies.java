package dev.sluice.http.body;

import dev.sluice.engine.Limits;
import org.apache.catalina.connector.Connector;
import org.springframework.boot.tomcat.TomcatConnectorCustomizer;
import org.springframework.stereotype.Component;

/** Leaves request bodies to {@link Bodies}, whatever their media type. */
@Component
final class UntouchedBodies implements TomcatConnectorCustomizer {
  private static final int SWALLOWED_BODIES = 4;

  private final Limits limits;

  UntouchedBodies(Limits limits) {
    this.limits = limits;
  }

  @Override
  public void customize(Connector connector) {
    // curl -d labels its body as a form, which the first getParameter would otherwise consume.
    connector.setParseBodyMethods("");
    // Most clients read no answer until they have sent everything. Closing the connection on a
    // refused body would show them a broken pipe in place of the refusal.
    long swallowed = Math.max((long) SWALLOWED_BODIES * limits.requestSize(), 2 << 20);
    connector.setProperty("maxSwallowSize", Long.toString(Math.min(swallowed, Integer.MAX_VALUE)));
  }
}
