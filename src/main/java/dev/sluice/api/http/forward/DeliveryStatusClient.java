package dev.sluice.api.http.forward;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.sluice.api.http.tomcat.DeliveryWatch.DeliveryStatus;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.net.URI;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** The owner's side of {@link PeerServlet}. */
@Component
public final class DeliveryStatusClient {
  private final RequestForwarder forwarder;

  DeliveryStatusClient(RequestForwarder forwarder) {
    this.forwarder = forwarder;
  }

  /**
   * Has the replica that passed a request on watch its response, which must not have begun.
   *
   * @return asks that replica for the delivery status, if it is a configured peer; null if the
   *     request came from a client
   */
  public @Nullable Supplier<CompletableFuture<DeliveryStatus>> watch(
      HttpServletRequest request, HttpServletResponse response, String consumer, String cursor) {
    String replica = request.getHeader(RequestForwarder.FORWARDED);
    if (replica == null) {
      return null;
    }
    String header = consumer + " " + cursor;
    response.setHeader(PeerServlet.WATCH_HEADER, header);
    // Look the peer up now: if it dies with the response, DNS may drop it before the next request.
    CompletableFuture<Optional<URI>> peer =
        forwarder.workers.query(() -> Optional.ofNullable(forwarder.peers.find(replica)));
    return () ->
        peer.thenCompose(
                found ->
                    found
                        .map(url -> forwarder.client.deliveryStatusAt(url, header))
                        .orElse(completedFuture(DeliveryStatus.SENT)))
            .exceptionally(unanswered -> DeliveryStatus.LOST);
  }
}
