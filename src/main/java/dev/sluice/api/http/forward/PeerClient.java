package dev.sluice.api.http.forward;

import dev.sluice.engine.concurrent.Futures;
import dev.sluice.engine.concurrent.WorkerPool;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Flow.Publisher;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.core.NestedExceptionUtils;

/**
 * Sends requests to peers, and notices one that has stopped. A paused process still accepts
 * connections, and a poll may rightly wait for a minute, so silence proves nothing: a peer with
 * responses outstanding is probed instead.
 */
final class PeerClient {
  private static final Logger LOG = LoggerFactory.getLogger(PeerClient.class);
  private static final int THREADS = 4;
  private static final int UNAVAILABLE = 503;
  private static final Duration PROBE_INTERVAL = Duration.ofMillis(500);

  /** With the interval and the loading of a shard, it bounds how long a takeover takes. */
  private static final Duration PROBE_TIMEOUT = Duration.ofSeconds(2);

  /** Nothing blocks on them but the look-up of a name. */
  private final ExecutorService threads =
      Executors.newFixedThreadPool(THREADS, WorkerPool.daemonThreads("forward"));

  private final HttpClient http;

  /** Peers that have a probe due or under way, each with its outstanding responses. */
  private final Map<URI, Set<CompletableFuture<ForwardResult>>> watched = new HashMap<>();

  /** Guarded by this, like the above. */
  private final Map<URI, CompletableFuture<PeerStatus>> probes = new HashMap<>();

  /**
   * What {@link ReplicaStatusServlet} has said. Any response shows that something runs there.
   *
   * @param replicaId empty if the response has none
   */
  record PeerStatus(boolean answered, boolean unready, String replicaId) {
    static final PeerStatus NO_ANSWER = new PeerStatus(false, false, "");
  }

  /** What became of a request. */
  sealed interface ForwardResult {
    /**
     * The peer has begun its response.
     *
     * @param unfit whether that is a refusal by a peer that is not ready, as when only it has lost
     *     the cluster
     */
    record Answered(HttpResponse<Publisher<List<ByteBuffer>>> response, boolean unfit)
        implements ForwardResult {}

    /** The peer takes no connection, so it never got the request. */
    record Unreachable() implements ForwardResult {}

    /** The peer may have acted on the request, and now answers no probe. */
    record Stopped() implements ForwardResult {}

    /** The peer may have acted on the request, and still runs. */
    record Unanswered() implements ForwardResult {}
  }

  /**
   * Peers are trusted by the server's own TLS bundle, or without one by Java's trust store.
   *
   * @param sharedName what a certificate may name when a peer is called by its address
   */
  PeerClient(@Nullable SslBundle tls, @Nullable String sharedName) {
    // Java 17's client cannot be closed, so its own thread must not inherit a request thread's
    // class loader either.
    http = CompletableFuture.supplyAsync(() -> newClient(tls, sharedName), threads).join();
  }

  /** The future never fails. Cancelling it closes the connection. */
  @SuppressWarnings("FutureReturnValueIgnored") // Every outcome ends in the result.
  CompletableFuture<ForwardResult> send(URI peer, HttpRequest request) {
    var result = new CompletableFuture<ForwardResult>();
    var exchange = http.sendAsync(request, HttpResponse.BodyHandlers.ofPublisher());
    watch(peer, result);
    exchange.whenComplete(
        (response, failure) -> {
          if (failure == null) {
            accept(peer, result, response);
          } else if (neverConnected(failure)) {
            result.complete(new ForwardResult.Unreachable());
          } else if (NestedExceptionUtils.getRootCause(failure)
              instanceof GeneralSecurityException refused) {
            LOG.warn(
                "The replica {} counts as gone, since its certificate is refused: {}",
                peer,
                refused.getMessage());
            result.complete(new ForwardResult.Unreachable());
          } else {
            completeAfterProbe(peer, result);
          }
        });
    result.whenComplete(
        (done, cancelled) -> {
          forget(peer, result);
          if (!(done instanceof ForwardResult.Answered)) {
            exchange.cancel(true);
          }
        });
    return result;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A probe never fails.
  private void accept(
      URI peer,
      CompletableFuture<ForwardResult> result,
      HttpResponse<Publisher<List<ByteBuffer>>> answer) {
    // Kafka REST v2 says "try again" with a 500.
    boolean unavailable =
        answer.statusCode() == UNAVAILABLE
            || (answer.statusCode() == 500
                && answer.headers().firstValue("Retry-After").isPresent());
    CompletableFuture<Boolean> unfit =
        unavailable
            ? statusOf(peer).thenApply(PeerStatus::unready)
            : CompletableFuture.completedFuture(false);
    unfit.thenAccept(
        verdict -> {
          if (!result.complete(new ForwardResult.Answered(answer, verdict))) {
            ResponseRelay.discard(answer);
          }
        });
  }

  /** Ends a request whose connection broke, once a probe has shown whether the peer lives. */
  @SuppressWarnings("FutureReturnValueIgnored") // A probe never fails.
  private void completeAfterProbe(URI peer, CompletableFuture<ForwardResult> result) {
    if (!result.isDone()) {
      probe(peer)
          .thenAccept(
              alive ->
                  result.complete(
                      alive ? new ForwardResult.Unanswered() : new ForwardResult.Stopped()));
    }
  }

  private synchronized void watch(URI peer, CompletableFuture<ForwardResult> result) {
    if (!watched.containsKey(peer)) {
      probeLater(peer);
    }
    watched.computeIfAbsent(peer, key -> new HashSet<>()).add(result);
  }

  @SuppressWarnings("CollectionUndefinedEquality") // Identity is what is meant.
  private synchronized void forget(URI peer, CompletableFuture<ForwardResult> result) {
    Set<CompletableFuture<ForwardResult>> outstanding = watched.get(peer);
    if (outstanding != null) {
      outstanding.remove(result);
    }
  }

  /** Stops watching a peer that has no response outstanding. */
  private synchronized boolean isAwaited(URI peer) {
    return !watched.remove(peer, Set.of());
  }

  private synchronized List<CompletableFuture<ForwardResult>> outstandingAt(URI peer) {
    return List.copyOf(watched.getOrDefault(peer, Set.of()));
  }

  private void probeLater(URI peer) {
    CompletableFuture.delayedExecutor(PROBE_INTERVAL.toMillis(), TimeUnit.MILLISECONDS)
        .execute(() -> probeIfAwaited(peer));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A probe never fails.
  private void probeIfAwaited(URI peer) {
    if (isAwaited(peer)) {
      probe(peer)
          .thenAccept(
              alive -> {
                probeLater(peer);
                if (!alive) {
                  outstandingAt(peer)
                      .forEach(result -> result.complete(new ForwardResult.Stopped()));
                }
              });
    }
  }

  private CompletableFuture<Boolean> probe(URI peer) {
    return statusOf(peer).thenApply(PeerStatus::answered);
  }

  /** It never fails, and callers share a request that is under way. */
  synchronized CompletableFuture<PeerStatus> statusOf(URI replica) {
    probes.values().removeIf(CompletableFuture::isDone);
    return probes.computeIfAbsent(replica, this::askStatus);
  }

  /** Sends a request that a peer answers at once, in its status and headers. */
  CompletableFuture<HttpResponse<Void>> ask(HttpRequest.Builder question) {
    return http.sendAsync(
            question.timeout(PROBE_TIMEOUT).build(), HttpResponse.BodyHandlers.discarding())
        .orTimeout(PROBE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
  }

  private CompletableFuture<PeerStatus> askStatus(URI replica) {
    return ask(HttpRequest.newBuilder(replica.resolve(ReplicaStatusServlet.PATH)))
        .thenApply(
            response ->
                new PeerStatus(
                    true,
                    response.statusCode() == UNAVAILABLE,
                    response.headers().firstValue(ReplicaStatusServlet.ID_HEADER).orElse("")))
        .exceptionally(failure -> PeerStatus.NO_ANSWER);
  }

  private HttpClient newClient(@Nullable SslBundle tls, @Nullable String sharedName) {
    HttpClient.Builder client = HttpClient.newBuilder();
    if (tls != null) {
      SSLContext context = tls.createSslContext();
      SSLParameters parameters = context.getDefaultSSLParameters();
      if (sharedName != null) {
        // Java sends it to an address only, and then accepts a certificate for either of the two.
        parameters.setServerNames(List.of(new SNIHostName(sharedName)));
      }
      client.sslContext(context).sslParameters(parameters);
    }
    return client
        .version(HttpClient.Version.HTTP_1_1)
        .proxy(HttpClient.Builder.NO_PROXY)
        .connectTimeout(PROBE_TIMEOUT)
        .executor(threads)
        .build();
  }

  private static boolean neverConnected(Throwable failure) {
    Throwable cause = Futures.causeOf(failure);
    return cause instanceof ConnectException || cause instanceof HttpConnectTimeoutException;
  }
}
