package dev.sluice.kafka.client;

import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Warns of replicas that cannot pass requests on, and so fence each other at every turn. */
public final class Rivals {
  private static final Logger LOG = LoggerFactory.getLogger(Rivals.class);
  private static final long INTERVAL_NANOS = TimeUnit.MINUTES.toNanos(1);

  private final String url;
  private long nextWarningNanos = System.nanoTime();

  /** The URL is this replica's advertised one, or empty. */
  public Rivals(String url) {
    this.url = url;
  }

  /** Notes that a replica with this URL has taken something that this one held. */
  public synchronized void lostTo(String successor, String what) {
    long now = System.nanoTime();
    boolean misconfigured = url.isEmpty() || successor.isEmpty() || successor.equals(url);
    if (misconfigured && now - nextWarningNanos >= 0) {
      nextWarningNanos = now + INTERVAL_NANOS;
      LOG.warn(
          "Another replica has taken over {}, and the two cannot pass requests to each other, so"
              + " they will keep doing that. Give each its own sluice.replicas.advertised-url and"
              + " list them in sluice.replicas.peers, or give separate installations their own"
              + " sluice.kafka.namespace.",
          what);
    }
  }
}
