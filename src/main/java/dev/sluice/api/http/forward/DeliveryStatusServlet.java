package dev.sluice.api.http.forward;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.sluice.api.http.async.AsyncResponder;
import dev.sluice.api.http.tomcat.DeliveryWatch;
import dev.sluice.api.http.tomcat.DeliveryWatch.DeliveryStatus;
import dev.sluice.api.http.tomcat.TomcatAccess;
import dev.sluice.engine.Limits;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.springframework.boot.web.servlet.ServletRegistration;
import org.springframework.stereotype.Component;

/**
 * Tells an owner what became of a response that this replica passed on for it, since only this one
 * has the client's connection. The owner asks for that with a header on the response, and later
 * asks for the status with the same header value, which no other client knows.
 */
@Component
@ServletRegistration(urlMappings = DeliveryStatusServlet.PATH, asyncSupported = true)
@SuppressWarnings("serial") // A servlet is never serialized.
final class DeliveryStatusServlet extends HttpServlet {
  static final String PATH = ReplicaStatusServlet.PATH + "/relayed";

  /** A consumer's id, a space, and a cursor. */
  static final String WATCH_HEADER = "Sluice-Watch";

  static final String VERDICT_HEADER = "Sluice-Verdict";

  private final Cache<String, WatchedResponse> byConsumer;
  private final AsyncResponder responder;
  private final TomcatAccess tomcat;

  private record WatchedResponse(String header, DeliveryWatch watch) {}

  DeliveryStatusServlet(Limits limits, AsyncResponder responder, TomcatAccess tomcat) {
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
  DeliveryWatch watch(String header, HttpServletRequest request) {
    DeliveryWatch watch = DeliveryWatch.on(TomcatAccess.connectionOf(request));
    byConsumer.put(consumerIn(header), new WatchedResponse(header, watch));
    return watch;
  }

  @Override
  protected void doGet(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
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
