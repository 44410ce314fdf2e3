package dev.sluice.kafka.groups;

import dev.sluice.engine.LocalReplica;
import dev.sluice.engine.OwnerReplica;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The shards that this replica owns. It claims a shard when a request needs one that no other
 * replica owns.
 */
final class ShardManager {
  private static final Logger LOG = LoggerFactory.getLogger(ShardManager.class);
  private static final Duration HANDOVER = Duration.ofSeconds(5);

  private final Shard.ShardContext context;
  private final ShardDirectory directory;
  private final LocalReplica replica;

  /** Each shard's latest claim by this replica, which all requests that need it share. */
  private final Map<Integer, CompletableFuture<Shard>> claims = new ConcurrentHashMap<>();

  private volatile boolean closed;

  ShardManager(Shard.ShardContext context) {
    this.context = context;
    replica = context.cluster().options().replica();
    directory = context.directory();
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
    context.cluster().health().requireReachable();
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
      throw Refusals.ownedBy(new RemoteShardOwner(number, claim));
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
        Shard shard = Shard.claim(context, number, replica.url());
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

  private final class RemoteShardOwner implements OwnerReplica {
    private final int number;
    private final ShardDirectory.ShardClaim claim;

    RemoteShardOwner(int number, ShardDirectory.ShardClaim claim) {
      this.number = number;
      this.claim = claim;
    }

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
      if (claim.equals(directory.claimOn(number))) { // Else another request has seen a newer claim.
        directory.catchUp();
      }
      if (claim.equals(directory.claimOn(number))) {
        claim(number);
      }
    }
  }
}
