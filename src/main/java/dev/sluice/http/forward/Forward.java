package dev.sluice.http.forward;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Names;
import dev.sluice.engine.Owner;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import dev.sluice.http.body.WireBody;
import dev.sluice.http.error.Problems;
import dev.sluice.http.forward.PeerClient.Result;
import dev.sluice.http.read.Container;
import dev.sluice.http.read.OpenRequest;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.http.HttpHeaders;

/**
 * One request on its way to its owner. It holds no thread while it waits. If the owner has gone,
 * this replica takes over, and runs the request itself provided that the owner cannot have.
 */
final class Forward extends OpenRequest {
  private static final Logger LOG = LoggerFactory.getLogger(Forward.class);

  /** Not {@code Origin}, which has been checked here, against the host that the browser named. */
  private static final List<String> PASSED_HEADERS =
      List.of(
          HttpHeaders.AUTHORIZATION,
          HttpHeaders.ACCEPT,
          HttpHeaders.CONTENT_TYPE,
          HttpHeaders.CONTENT_ENCODING);

  /** How long a shutdown waits for the owner's answer. */
  private static final Duration GRACE = Duration.ofSeconds(1);

  private final Forwarder forwarder;
  private final Owner owner;
  private final WireBody body;
  private final int cost;
  private final Runnable hangUp;
  private @Nullable CompletableFuture<Result> sent; // Guarded by this.

  Forward(Forwarder forwarder, HttpServletRequest request, Owner owner, WireBody body, int cost) {
    super(request);
    this.forwarder = forwarder;
    this.owner = owner;
    this.body = body;
    this.cost = cost;
    hangUp = Container.hangUp(request);
  }

  /**
   * Call it on the handler's thread.
   *
   * @param forwarded whether another replica takes this one for the owner, and may know better
   */
  void start(boolean forwarded) {
    forwarder.openRequests.add(this);
    orRefuse(
        () -> {
          if (forwarded) {
            owner.refresh();
            serveHere();
          } else {
            sendOrTakeOver();
          }
        });
  }

  @Override
  protected void shutDown() {
    CompletableFuture.delayedExecutor(
            GRACE.toMillis(), TimeUnit.MILLISECONDS, forwarder.container::execute)
        .execute(() -> refuseInDoubt(Refusals.shuttingDown()));
  }

  @Override
  protected synchronized void release() {
    forwarder.openRequests.remove(this);
    forwarder.room.giveBack(cost);
    if (sent != null) {
      sent.cancel(false);
    }
  }

  private void sendOrTakeOver() {
    URI peer = forwarder.peers.find(owner.url());
    if (peer == null) {
      LOG.warn(
          "Taking over from the replica {}. If it still runs, add it to sluice.replicas.peers.",
          Names.quote(owner.url()));
      owner.takeOver();
      serveHere();
    } else {
      send(peer);
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // It fails only if this request has ended.
  private synchronized void send(URI peer) {
    if (isOpen()) {
      sent = forwarder.client.get().send(peer, copyFor(peer));
      sent.thenAccept(result -> forwarder.container.execute(() -> orRefuse(() -> take(result))));
    }
  }

  private HttpRequest copyFor(URI peer) {
    HttpServletRequest request = request();
    String query = request.getQueryString();
    try {
      var copy =
          HttpRequest.newBuilder(
                  URI.create(peer + request.getRequestURI() + (query == null ? "" : "?" + query)))
              .method(
                  request.getMethod(),
                  HttpRequest.BodyPublishers.ofByteArray(body.bytes(), 0, body.length()))
              .timeout(forwarder.longestWait)
              .header(Forwarder.FORWARDED, "true");
      for (String name : PASSED_HEADERS) {
        Collections.list(request.getHeaders(name)).forEach(value -> copy.header(name, value));
      }
      if (request.getAttribute(CalledUrl.HEADER) instanceof String url) {
        copy.header(CalledUrl.HEADER, url);
      }
      return copy.build();
    } catch (IllegalArgumentException e) { // Its message may quote a credential.
      throw ErrorCode.INVALID_REQUEST.because(
          "The URL or a header has a character that HTTP does not allow. Escape or remove it.");
    }
  }

  private void take(Result result) {
    if (result instanceof Result.Answered answered) {
      if (answered.response().headers().firstValue(Forwarder.NOT_OWNER).isPresent()) {
        Relay.discard(answered.response());
        owner.refresh();
        serveHere();
      } else {
        relay(answered);
        if (answered.unfit()) {
          owner.takeOver(); // In time for the client's next attempt.
        }
      }
    } else if (result instanceof Result.Unreachable) {
      owner.takeOver();
      serveHere();
    } else {
      try {
        if (result instanceof Result.Stopped) {
          owner.takeOver();
        }
      } finally {
        refuseInDoubt(unanswered());
      }
    }
  }

  private synchronized void relay(Result.Answered answered) {
    if (!isOpen()) {
      Relay.discard(answered.response());
      return;
    }
    try {
      if (Relay.copy(answered.response(), response())) {
        response().flushBuffer();
      } else if (response().isCommitted()) {
        hangUp.run(); // Or half an answer would look whole.
      } else {
        refuseInDoubt(unanswered());
      }
    } catch (IOException clientLeft) {
      // Nobody is there to tell.
    } finally {
      end();
    }
  }

  private synchronized void serveHere() {
    if (isOpen()) {
      body.attachTo(request());
      dispatchAgain();
    }
  }

  private void orRefuse(Runnable step) {
    try {
      step.run();
    } catch (RuntimeException e) {
      refuse(request -> e);
    }
  }

  private void refuseInDoubt(SluiceException refusal) {
    refuse(request -> Problems.inDoubt(request, refusal));
  }

  private synchronized void refuse(Function<HttpServletRequest, RuntimeException> failure) {
    if (isOpen()) {
      try {
        forwarder.problems.write(request(), response(), failure.apply(request()));
      } finally {
        end();
      }
    }
  }

  private static SluiceException unanswered() {
    return ErrorCode.ENGINE_UNAVAILABLE.because(
        "The replica that had the request did not answer, and may have acted on it. Try again.");
  }
}
