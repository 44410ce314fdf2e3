package dev.sluice.api.http.forward;

import dev.sluice.engine.Engine;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.web.servlet.ServletRegistration;
import org.springframework.stereotype.Component;

/**
 * Answers the probes of other replicas with who this one is, and whether its engine is ready. It
 * stays at the advertised URL when {@code management.server.port} moves Actuator away.
 */
@Component
@ServletRegistration(urlMappings = ReplicaStatusServlet.PATH, asyncSupported = true)
@SuppressWarnings("serial") // A servlet is never serialized.
final class ReplicaStatusServlet extends HttpServlet {
  /** Below Actuator's health, which needs no key. */
  static final String PATH = "/actuator/health/replica";

  /** Has {@link PeerList#idOf} this replica. */
  static final String ID_HEADER = "Sluice-Replica";

  private final PeerList peers;
  private final ObjectProvider<Engine> engine;

  /** The engine comes later, because servlets are made while Tomcat starts. */
  ReplicaStatusServlet(PeerList peers, ObjectProvider<Engine> engine) {
    this.peers = peers;
    this.engine = engine;
  }

  @Override
  protected void doGet(HttpServletRequest request, HttpServletResponse response) {
    response.setHeader(ID_HEADER, peers.idOf(peers.advertisedUrl()));
    response.setStatus(
        engine.getObject().health().ready()
            ? HttpServletResponse.SC_NO_CONTENT
            : HttpServletResponse.SC_SERVICE_UNAVAILABLE);
  }
}
