package dev.sluice.kafka.groups;

import dev.sluice.coordinator.CoordinatorCounters;
import dev.sluice.engine.LocalReplica;
import dev.sluice.engine.OwnerReplica;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import dev.sluice.kafka.client.BackgroundTasks;
import dev.sluice.kafka.client.KafkaCluster;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The shards that this replica owns, and what they share. It claims a shard when a request needs
 * one that no other replica owns.
 */
final class ShardManager {
  private static final Logger LOG = LoggerFactory.getLogger(ShardManager.class);
  private static final Duration HANDOVER = Duration.ofSeconds(5);

  final KafkaCluster cluster;
  final ShardStore store;
  final ShardDirectory directory;
  final KafkaTopicCache topics;
  final NativeGroupOffsets nativeGroups;
  final CoordinatorCounters counters;
  final ScheduledExecutorService timers = BackgroundTasks.scheduler("groups-timer", 1);

  private final LocalReplica replica;

  /** Each shard's latest claim by this replica, which all requests that need it share. */
  private final Map<Integer, CompletableFuture<Shard>> claims = new ConcurrentHashMap<>();

  private volatile boolean closed;

  ShardManager(KafkaCluster cluster, KafkaTopicCache topics) {
    this.cluster = cluster;
    this.topics = topics;
    store = ShardStore.of(cluster);
    directory = new ShardDirectory(store, () -> owned().forEach(Shard::endIfClaimedElsewhere));
    nativeGroups = new NativeGroupOffsets(cluster, topics);
    counters = new CoordinatorCounters(cluster.options().limits(), cluster.options().memory());
    replica = cluster.options().replica();
  }

  Shard ofGroup(@Nullable String group) {
    return require(ShardLayout.shardOfGroup(group));
  }

  Shard ofConsumer(String id) {
    return require(ShardLayout.shardOfConsumer(id));
  }

  /** Those that are loaded and have not ended. */
  Stream<Shard> owned() {
    return claims.values().stream()
        .filter(claim -> claim.isDone() && isAlive(claim))
        .map(CompletableFuture::join);
  }

  /** Writes what is queued and frees every shard, so that no successor need wait or fence. */
  void handOver() {
    closed = true;
    List<Shard> owned = owned().toList();
    CompletableFuture.allOf(owned.stream().map(Shard::release).toArray(CompletableFuture<?>[]::new))
        .exceptionally(failure -> null) // Its successor takes it over instead.
        .completeOnTimeout(null, HANDOVER.toMillis(), TimeUnit.MILLISECONDS)
        .join();
    owned.forEach(shard -> shard.end(Refusals.shuttingDown()));
  }

  private Shard require(int number) {
    cluster.health().requireReachable();
    CompletableFuture<Shard> claim = claims.get(number);
    if (claim != null && isAlive(claim)) {
      return SluiceException.await(claim);
    }
    deferToOwner(number);
    directory.catchUp(); // A claim fences the owner, so it must not rest on a stale directory.
    deferToOwner(number);
    return claim(number);
  }

  private void deferToOwner(int number) {
    ShardDirectory.ShardClaim claim = directory.claimOn(number);
    if (claim != null && !claim.url().equals(replica.url())) {
      throw Refusals.ownedBy(ownerOf(number, claim));
    }
  }

  private Shard claim(int number) {
    var mine = new CompletableFuture<Shard>();
    CompletableFuture<Shard> shared =
        claims.compute(number, (key, old) -> old != null && isAlive(old) ? old : mine);
    if (shared == mine) {
      try {
        if (closed) {
          throw Refusals.shuttingDown();
        }
        replica.requireNoConflict();
        Shard shard = Shard.claim(this, number, replica.url());
        mine.complete(shard);
        LOG.debug("This replica now owns shard {} of the groups", number);
        shard.endIfClaimedElsewhere(); // It heard of no claim while it was loading.
        if (closed) {
          shard.end(Refusals.shuttingDown());
        }
      } catch (RuntimeException | Error e) {
        if (!mine.completeExceptionally(e)) {
          throw e;
        }
      }
    }
    return SluiceException.await(shared);
  }

  private static boolean isAlive(CompletableFuture<Shard> claim) {
    return !claim.isDone() || (!claim.isCompletedExceptionally() && !claim.join().hasEnded());
  }

  private OwnerReplica ownerOf(int number, ShardDirectory.ShardClaim claim) {
    return new OwnerReplica() {
      @Override
      public String url() {
        return claim.url();
      }

      @Override
      public void refresh() {
        directory.catchUp();
      }

      @Override
      public void takeOver() {
        if (claim.equals(
            directory.claimOn(number))) { // Else another request has seen a newer claim.
          directory.catchUp();
        }
        if (claim.equals(directory.claimOn(number))) {
          claim(number);
        }
      }
    };
  }
}
