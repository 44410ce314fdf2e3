package dev.sluice.ops;

import dev.sluice.engine.ConsumerAuthorizer;
import dev.sluice.engine.ConsumerOptions;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.FetchOptions;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.Subscription;
import dev.sluice.engine.TopicPartition;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Counts what polls deliver. */
record MeteredConsumers(Consumers engine, TopicTrafficCounters traffic) implements Consumers {
  @Override
  public CompletableFuture<Delivery> poll(String id, @Nullable String cursor, FetchOptions fetch) {
    CompletableFuture<Delivery> answer = engine.poll(id, cursor, fetch);
    var unused = answer.thenAccept(delivery -> delivery.slices().forEach(traffic::countRead));
    return answer; // The engine's own, so that cancelling it ends the wait.
  }

  @Override
  public Consumers authorizedBy(ConsumerAuthorizer guard) {
    return new MeteredConsumers(engine.authorizedBy(guard), traffic);
  }

  @Override
  public CompletableFuture<ConsumerInfo> create(ConsumerOptions options, Subscription interest) {
    return engine.create(options, interest);
  }

  @Override
  public CompletableFuture<ConsumerInfo> describe(String id) {
    return engine.describe(id);
  }

  @Override
  public CompletableFuture<ConsumerInfo> findByName(String group, String name) {
    return engine.findByName(group, name);
  }

  @Override
  public CompletableFuture<Void> markSent(String id, String cursor) {
    return engine.markSent(id, cursor);
  }

  @Override
  public CompletableFuture<Void> redeliver(String id, String cursor) {
    return engine.redeliver(id, cursor);
  }

  @Override
  public CompletableFuture<ConsumerInfo> subscribe(String id, Subscription interest) {
    return engine.subscribe(id, interest);
  }

  @Override
  public CompletableFuture<ConsumerInfo> assign(String id, List<TopicPartition> partitions) {
    return engine.assign(id, partitions);
  }

  @Override
  public CompletableFuture<Committed> commitCursor(String id, @Nullable String cursor) {
    return engine.commitCursor(id, cursor);
  }

  @Override
  public CompletableFuture<Committed> commitOffsets(String id, List<PartitionOffset> offsets) {
    return engine.commitOffsets(id, offsets);
  }

  @Override
  public CompletableFuture<ConsumerInfo> seek(String id, @Nullable String cursor, Seek seek) {
    return engine.seek(id, cursor, seek);
  }

  @Override
  public CompletableFuture<Heartbeat> heartbeat(String id) {
    return engine.heartbeat(id);
  }

  @Override
  public CompletableFuture<Void> leave(String id, @Nullable String cursor) {
    return engine.leave(id, cursor);
  }
}
