package dev.sluice.api.http.forward;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.sluice.api.http.forward.UnreachablePeerTracker.ProbeResult;
import dev.sluice.engine.LocalReplica;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.concurrent.WorkerPool;
import java.net.URI;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * Probes the replicas that this one may be in conflict with, for {@link UnreachablePeerTracker}. A
 * probe carries no credential, so it may also go to a URL that is no peer's.
 */
@Component
final class ReplicaConflictProber implements LocalReplica, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ReplicaConflictProber.class);

  /**
   * The longest pause between probes. It varies, or two replicas could keep turning unready at the
   * same time.
   */
  private static final Duration INTERVAL = Duration.ofSeconds(1);

  private final PeerClient client;
  private final ForwardingAllowlist peers;
  private final UnreachablePeerTracker conflicts = new UnreachablePeerTracker();

  /** Its thread starts with the first task, and waits only for the look-up of a name. */
  private final ScheduledThreadPoolExecutor timer =
      new ScheduledThreadPoolExecutor(
          1, WorkerPool.daemonThreads("forward"), new ThreadPoolExecutor.DiscardPolicy());

  private boolean probing; // Guarded by this, like the next.
  private @Nullable String logged;

  ReplicaConflictProber(ForwardingAllowlist peers, PeerClient client) {
    this.peers = peers;
    this.client = client;
  }

  @Override
  public String url() {
    return peers.advertisedUrl();
  }

  @Override
  public void lostTo(String successor, String what) {
    conflicts.lostTo(successor, what, now());
    keepProbing(0);
  }

  @Override
  public @Nullable String conflict() {
    return conflicts.cause(now());
  }

  /**
   * Call it before taking over from an owner that is no peer, which may end in a conflict instead.
   *
   * <p>A replica without peers looks whether the owner runs. One with peers fences it at once: if
   * the other can pass requests here, there is no conflict, and otherwise the other turns unready
   * or fences this one in turn.
   */
  CompletableFuture<?> beforeReplacing(String owner) {
    if (!peers.isEmpty()) {
      return completedFuture(true);
    }
    return probe(owner).thenRun(() -> keepProbing(INTERVAL.toMillis()));
  }

  @Override
  public void close() {
    timer.shutdownNow();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A round ends by planning the next.
  private synchronized void keepProbing(long delayMs) {
    String cause = conflict();
    if (!Objects.equals(cause, logged)) {
      logged = cause;
      if (cause == null) {
        LOG.info("This replica is no longer in conflict with another");
      } else {
        LOG.warn("This replica is not ready. {}", cause);
      }
    }
    if (!probing && !conflicts.urls().isEmpty()) {
      probing = true;
      timer.schedule(this::probeAll, delayMs, TimeUnit.MILLISECONDS);
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A probe that failed is made again.
  private void probeAll() {
    CompletableFuture.allOf(
            conflicts.urls().stream()
                .map(url -> completedFuture(url).thenCompose(this::probe))
                .toArray(CompletableFuture<?>[]::new))
        .whenComplete((done, failure) -> endRound());
  }

  private synchronized void endRound() {
    probing = false;
    keepProbing(ThreadLocalRandom.current().nextLong(INTERVAL.toMillis() / 2, INTERVAL.toMillis()));
  }

  private CompletableFuture<Void> probe(String url) {
    return classify(url).thenAccept(found -> conflicts.probed(url, found, now()));
  }

  private CompletableFuture<ProbeResult> classify(String url) {
    if (url.equals(url())) {
      return completedFuture(ProbeResult.SAME_URL);
    }
    URI peer;
    try {
      peer = peers.find(url);
    } catch (SluiceException noAddress) {
      return completedFuture(ProbeResult.SILENT);
    }
    URI target = peer == null ? ForwardingAllowlist.parse(url) : peer;
    if (target == null) {
      return completedFuture(ProbeResult.SILENT);
    }
    return client
        .statusOf(target)
        .thenApply(
            status -> {
              if (peer != null) {
                return status.answered() ? ProbeResult.NO_OBSTACLE : ProbeResult.SILENT;
              }
              if (!status.replicaId().equals(peers.idOf(url))) {
                return ProbeResult.SILENT; // Something else may have got a dead replica's address.
              }
              return status.unready() ? ProbeResult.NO_OBSTACLE : ProbeResult.UNLISTED;
            });
  }

  private static long now() {
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
  }
}
