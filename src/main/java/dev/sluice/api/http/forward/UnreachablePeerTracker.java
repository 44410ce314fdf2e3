package dev.sluice.api.http.forward;

import dev.sluice.engine.Names;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether another replica is alive and yet cannot be passed requests.
 *
 * <p>An owner that does not answer may be dead, so silence alone is no conflict. It takes proof
 * that it is alive: the other answers a probe although it is no peer, or it has fenced this replica
 * again after this one had taken the same thing back. Times are in milliseconds, on any steady
 * clock.
 */
final class UnreachablePeerTracker {
  /** How long fencing counts as proof of life. After that this replica tries to be owner again. */
  static final Duration PROOF_OF_LIFE = Duration.ofSeconds(30);

  /** How long having been fenced is remembered. */
  static final Duration LOSS_RETENTION = Duration.ofMinutes(5);

  private static final int MAX_REPLICAS = 64;
  private static final int MAX_LOSSES_EACH = 256;

  /** What a probe has found at another replica's URL. */
  enum ProbeResult {
    /** A peer that answers, or a replica that is not ready, and so may be replaced. */
    NO_OBSTACLE,
    /** A replica that is ready, and no peer. */
    UNLISTED,
    /** No answer, or not that replica's. */
    SILENT,
    /** The URL is this replica's own. */
    SAME_URL
  }

  /** By URL, the oldest first. */
  private final Map<String, OtherReplica> others = new LinkedHashMap<>();

  /** Notes that a replica has fenced this one. It needs probes from now on. */
  synchronized void lostTo(String url, String what, long now) {
    OtherReplica other = otherAt(url, now);
    other.lastLoss = now;
    if (other.losses.contains(what)) {
      other.aliveUntil = now + PROOF_OF_LIFE.toMillis();
    } else if (other.losses.size() < MAX_LOSSES_EACH) {
      other.losses.add(what);
    }
  }

  synchronized void probed(String url, ProbeResult probe, long now) {
    if (probe == ProbeResult.NO_OBSTACLE) {
      others.remove(url);
    } else if (probe == ProbeResult.UNLISTED) {
      otherAt(url, now).probe = probe;
    } else if (others.containsKey(url)) {
      OtherReplica other = otherAt(url, now);
      if (other.probe == ProbeResult.UNLISTED || now - other.lastLoss > LOSS_RETENTION.toMillis()) {
        others.remove(url); // It has stopped.
      }
      other.probe = probe;
    }
  }

  /** The URLs to probe. */
  synchronized List<String> urls() {
    return List.copyOf(others.keySet());
  }

  /** A sentence for the operator, or null if there is no conflict. */
  synchronized @Nullable String cause(long now) {
    return others.entrySet().stream()
        .map(each -> each.getValue().cause(Names.quote(each.getKey()), now))
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  private OtherReplica otherAt(String url, long now) {
    OtherReplica other = others.computeIfAbsent(url, key -> new OtherReplica(now));
    if (others.size() > MAX_REPLICAS) {
      others.remove(others.keySet().iterator().next());
    }
    return other;
  }

  private static final class OtherReplica {
    final Set<String> losses = new HashSet<>();
    long lastLoss;
    long aliveUntil;
    ProbeResult probe = ProbeResult.NO_OBSTACLE;

    OtherReplica(long now) {
      lastLoss = now;
      aliveUntil = now;
    }

    @Nullable String cause(String url, long now) {
      if (probe != ProbeResult.UNLISTED && now >= aliveUntil) {
        return null;
      }
      return switch (probe) {
        case NO_OBSTACLE -> null;
        case UNLISTED ->
            ("The replica %s runs, and is not in sluice.replicas.peers. Add it there, or give"
                    + " separate installations their own sluice.kafka.namespace.")
                .formatted(url);
        case SILENT ->
            ("The replica %s keeps taking over from this one, and cannot be reached. Check its"
                    + " sluice.replicas.advertised-url, its certificate and the network.")
                .formatted(url);
        case SAME_URL ->
            ("Another replica also advertises %s, and keeps taking over from this one. Give each"
                    + " its own sluice.replicas.advertised-url.")
                .formatted(url);
      };
    }
  }
}
