package dev.sluice.api.http.forward;

import static jakarta.servlet.http.HttpServletResponse.SC_NO_CONTENT;
import static jakarta.servlet.http.HttpServletResponse.SC_SERVICE_UNAVAILABLE;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.sluice.api.http.async.AsyncResponder;
import dev.sluice.api.http.tomcat.ConnectionResetWatch;
import dev.sluice.api.http.tomcat.ConnectionResetWatch.DeliveryStatus;
import dev.sluice.api.http.tomcat.TomcatAccess;
import dev.sluice.engine.Engine;
import dev.sluice.engine.Limits;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.web.servlet.ServletRegistration;
import org.springframework.stereotype.Component;

/**
 * Answers the two questions that other replicas ask this one. It stays at the advertised URL when
 * {@code management.server.port} moves Actuator away.
 */
@Component
@ServletRegistration(
    urlMappings = {PeerProbeServlet.STATUS_PATH, PeerProbeServlet.DELIVERY_PATH},
    asyncSupported = true)
@SuppressWarnings("serial") // A servlet is never serialized.
final class PeerProbeServlet extends HttpServlet {
  /** Who this replica is, and whether it is ready. Below Actuator's health, which needs no key. */
  static final String STATUS_PATH = "/actuator/health/replica";

  /**
   * What became of a response that this replica passed on, since only this one has the client's
   * connection. The owner sets {@link #WATCH_HEADER} on that response, and later asks with the same
   * value, which no other client knows.
   */
  static final String DELIVERY_PATH = STATUS_PATH + "/relayed";

  /** Has {@link ForwardingAllowlist#idOf} this replica. */
  static final String ID_HEADER = "Sluice-Replica";

  /** A consumer's id, a space, and a cursor. */
  static final String WATCH_HEADER = "Sluice-Watch";

  static final String VERDICT_HEADER = "Sluice-Verdict";

  private final Cache<String, WatchedResponse> byConsumer;
  private final AsyncResponder responder;
  private final TomcatAccess tomcat;
  private final ForwardingAllowlist peers;
  private final ObjectProvider<Engine> engine;

  private record WatchedResponse(String header, ConnectionResetWatch watch) {}

  /** The engine comes later, because servlets are made while Tomcat starts. */
  PeerProbeServlet(
      Limits limits,
      AsyncResponder responder,
      TomcatAccess tomcat,
      ForwardingAllowlist peers,
      ObjectProvider<Engine> engine) {
    this.peers = peers;
    this.engine = engine;
    this.responder = responder;
    this.tomcat = tomcat;
    byConsumer =
        Caffeine.newBuilder()
            .maximumSize(Math.max(1, limits.consumers()))
            .executor(Runnable::run)
            .<String, WatchedResponse>removalListener(
                (id, watched, cause) -> requireNonNull(watched).watch().cancel())
            .build();
  }

  /** Begins to watch a response that is about to be written, in place of its consumer's last. */
  ConnectionResetWatch watch(String header, HttpServletRequest request) {
    ConnectionResetWatch watch = ConnectionResetWatch.on(TomcatAccess.connectionOf(request));
    byConsumer.put(consumerIn(header), new WatchedResponse(header, watch));
    return watch;
  }

  @Override
  protected void doGet(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    if (request.getServletPath().equals(STATUS_PATH)) {
      response.setHeader(ID_HEADER, peers.idOf(peers.advertisedUrl()));
      response.setStatus(
          engine.getObject().health().ready() ? SC_NO_CONTENT : SC_SERVICE_UNAVAILABLE);
      return;
    }
    String header = Objects.requireNonNullElse(request.getHeader(WATCH_HEADER), "");
    WatchedResponse watched = byConsumer.getIfPresent(consumerIn(header));
    CompletableFuture<DeliveryStatus> status =
        watched == null || !watched.header().equals(header)
            ? completedFuture(DeliveryStatus.LOST)
            : watched.watch().check(tomcat::execute);
    responder.send(
        request,
        response,
        status,
        (found, later) -> later.setHeader(VERDICT_HEADER, found.name()),
        0);
  }

  private static String consumerIn(String header) {
    return header.substring(0, Math.max(0, header.indexOf(' ')));
  }
}
