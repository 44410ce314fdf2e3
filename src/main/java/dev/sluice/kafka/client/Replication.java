package dev.sluice.kafka.client;

import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.common.errors.UnsupportedVersionException;

/** How many copies a topic gets unless it says otherwise. */
public final class Replication {
  private static final int USUAL_FACTOR = 3;

  private Replication() {}

  /** How many brokers the cluster has. One that is down counts, where the cluster tells of it. */
  public static CompletableFuture<Integer> brokerCount(Admin admin) {
    var evenFenced = new DescribeClusterOptions().includeFencedBrokers(true);
    return Failures.stage(admin.describeCluster(evenFenced).nodes())
        .exceptionallyCompose(
            failure ->
                Failures.is(failure, UnsupportedVersionException.class)
                    ? Failures.stage(admin.describeCluster().nodes())
                    : CompletableFuture.failedFuture(failure))
        .thenApply(Collection::size);
  }

  public static int defaultFactor(int brokers) {
    return Math.min(USUAL_FACTOR, brokers);
  }

  /** From three copies up, a write needs two: it outlives a broker, and one may be down. */
  public static int defaultMinInSync(int factor) {
    return factor >= USUAL_FACTOR ? 2 : 1;
  }
}
