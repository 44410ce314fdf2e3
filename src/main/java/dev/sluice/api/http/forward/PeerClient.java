package dev.sluice.api.http.forward;

import static java.util.Objects.requireNonNull;

import dev.sluice.api.http.tomcat.ConnectionResetWatch.DeliveryStatus;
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
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Flow.Publisher;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.stereotype.Component;
import org.springframework.util.function.SingletonSupplier;

/**
 * Sends requests to peers, and notices one that has stopped. A paused process still accepts
 * connections, and a poll may rightly wait for a minute, so silence proves nothing: a peer with
 * responses outstanding is probed instead.
 */
@Component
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

  /** Made at the first use, since it has a thread. */
  private final SingletonSupplier<HttpClient> http;

  /** Peers that have a probe due or under way, each with its outstanding responses. */
  private final Map<URI, Set<CompletableFuture<ForwardResult>>> watched = new HashMap<>();

  /** Guarded by this, like the above. */
  private final Map<URI, CompletableFuture<PeerStatus>> probes = new HashMap<>();

  /**
   * What {@link PeerProbeServlet} has said. Any response shows that something runs there.
   *
   * @param replicaId empty if the response has none
   */
  record PeerStatus(boolean answered, boolean unready, String replicaId) {
    static final PeerStatus NO_ANSWER = new PeerStatus(false, false, "");
  }

  /** What became of a request. */
  sealed interface ForwardResult {}

  /**
   * The peer has begun its response.
   *
   * @param unfit whether that is a refusal by a peer that is not ready, as when only it has lost
   *     the cluster
   */
  record PeerResponse(HttpResponse<Publisher<List<ByteBuffer>>> response, boolean unfit)
      implements ForwardResult {}

  enum NoResponse implements ForwardResult {
    /** The peer takes no connection, so it never got the request. */
    UNREACHABLE,
    /** The peer may have acted on the request, and now answers no probe. */
    STOPPED,
    /** The peer may have acted on the request, and still runs. */
    STILL_RUNNING
  }

  /** Peers are trusted by the server's own TLS bundle, or without one by Java's trust store. */
  PeerClient(
      ForwardingAllowlist peers,
      SslBundles bundles,
      @Value("${server.ssl.bundle:}") String bundle) {
    Supplier<HttpClient> create =
        () -> newClient(bundle.isEmpty() ? null : bundles.getBundle(bundle), peers.sharedName());
    // Java 17's client cannot be closed, so its own thread must not inherit a request thread's
    // class loader either.
    http = SingletonSupplier.of(() -> CompletableFuture.supplyAsync(create, threads).join());
  }

  /** Every outcome ends in the future, which never fails. Cancelling it closes the connection. */
  @SuppressWarnings({"FutureReturnValueIgnored", "CollectionUndefinedEquality"})
  CompletableFuture<ForwardResult> send(URI peer, HttpRequest request) {
    var result = new CompletableFuture<ForwardResult>();
    var exchange = http.obtain().sendAsync(request, HttpResponse.BodyHandlers.ofPublisher());
    Set<CompletableFuture<ForwardResult>> outstanding = watch(peer, result);
    exchange.whenComplete(
        (response, failure) -> {
          if (failure == null) {
            accept(peer, result, response);
          } else if (Futures.causeOf(failure) instanceof ConnectException
              || Futures.causeOf(failure) instanceof HttpConnectTimeoutException) {
            result.complete(NoResponse.UNREACHABLE);
          } else if (NestedExceptionUtils.getRootCause(failure)
              instanceof GeneralSecurityException refused) {
            LOG.warn(
                "The replica {} counts as gone, since its certificate is refused: {}",
                peer,
                refused.getMessage());
            result.complete(NoResponse.UNREACHABLE);
          } else if (!result.isDone()) {
            // The connection broke. A probe shows whether the peer lives.
            statusOf(peer)
                .thenApply(
                    status -> status.answered() ? NoResponse.STILL_RUNNING : NoResponse.STOPPED)
                .thenAccept(result::complete);
          }
        });
    result.whenComplete(
        (done, cancelled) -> {
          outstanding.remove(result);
          if (!(done instanceof PeerResponse)) {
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
          if (!result.complete(new PeerResponse(answer, verdict))) {
            ResponseRelay.discard(answer);
          }
        });
  }

  /** Adds a request to those outstanding at its peer, which it returns. */
  private synchronized Set<CompletableFuture<ForwardResult>> watch(
      URI peer, CompletableFuture<ForwardResult> result) {
    if (!watched.containsKey(peer)) {
      probeLater(peer);
    }
    var outstanding = watched.computeIfAbsent(peer, key -> ConcurrentHashMap.newKeySet());
    outstanding.add(result);
    return outstanding;
  }

  private void probeLater(URI peer) {
    CompletableFuture.delayedExecutor(PROBE_INTERVAL.toMillis(), TimeUnit.MILLISECONDS)
        .execute(() -> probeIfAwaited(peer));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A probe never fails.
  private void probeIfAwaited(URI peer) {
    Set<CompletableFuture<ForwardResult>> outstanding;
    synchronized (this) {
      outstanding = requireNonNull(watched.get(peer));
      if (outstanding.isEmpty()) {
        watched.remove(peer);
        return;
      }
    }
    statusOf(peer)
        .thenAccept(
            status -> {
              probeLater(peer);
              if (!status.answered()) {
                List.copyOf(outstanding).forEach(result -> result.complete(NoResponse.STOPPED));
              }
            });
  }

  /** It never fails, and callers share a request that is under way. */
  synchronized CompletableFuture<PeerStatus> statusOf(URI replica) {
    probes.values().removeIf(CompletableFuture::isDone);
    return probes.computeIfAbsent(replica, this::askStatus);
  }

  /** Asks what became of a response that the peer passed on. */
  CompletableFuture<DeliveryStatus> deliveryStatusAt(URI peer, String watchHeader) {
    var question = HttpRequest.newBuilder(peer.resolve(PeerProbeServlet.DELIVERY_PATH));
    return ask(question.header(PeerProbeServlet.WATCH_HEADER, watchHeader))
        .thenApply(answer -> answer.headers().firstValue(PeerProbeServlet.VERDICT_HEADER))
        .thenApply(found -> found.map(DeliveryStatus::valueOf).orElse(DeliveryStatus.LOST));
  }

  /** Sends a request that a peer answers at once, in its status and headers. */
  private CompletableFuture<HttpResponse<Void>> ask(HttpRequest.Builder question) {
    return http.obtain()
        .sendAsync(question.timeout(PROBE_TIMEOUT).build(), HttpResponse.BodyHandlers.discarding())
        .orTimeout(PROBE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
  }

  private CompletableFuture<PeerStatus> askStatus(URI replica) {
    return ask(HttpRequest.newBuilder(replica.resolve(PeerProbeServlet.STATUS_PATH)))
        .thenApply(
            response ->
                new PeerStatus(
                    true,
                    response.statusCode() == UNAVAILABLE,
                    response.headers().firstValue(PeerProbeServlet.ID_HEADER).orElse("")))
        .exceptionally(failure -> PeerStatus.NO_ANSWER);
  }

  /** {@code sharedName} is what a certificate may name when a peer is called by its address. */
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
}
