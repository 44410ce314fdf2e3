package dev.sluice.ops;

import dev.sluice.engine.ConsumerGuard;
import dev.sluice.engine.ConsumerOptions;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.Fetch;
import dev.sluice.engine.Interest;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.TopicPartition;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Counts what polls deliver. */
record MeteredConsumers(Consumers engine, Traffic traffic) implements Consumers {
  @Override
  public CompletableFuture<Delivery> poll(String id, @Nullable String cursor, Fetch fetch) {
    CompletableFuture<Delivery> answer = engine.poll(id, cursor, fetch);
    var unused = answer.thenAccept(delivery -> delivery.slices().forEach(traffic::read));
    return answer; // The engine's own, so that cancelling it ends the wait.
  }

  @Override
  public Consumers guardedBy(ConsumerGuard guard) {
    return new MeteredConsumers(engine.guardedBy(guard), traffic);
  }

  @Override
  public CompletableFuture<View> create(ConsumerOptions options, Interest interest) {
    return engine.create(options, interest);
  }

  @Override
  public CompletableFuture<View> describe(String id) {
    return engine.describe(id);
  }

  @Override
  public CompletableFuture<View> findInstance(String group, String name) {
    return engine.findInstance(group, name);
  }

  @Override
  public CompletableFuture<Void> markSent(String id, String cursor) {
    return engine.markSent(id, cursor);
  }

  @Override
  public CompletableFuture<Void> takeBack(String id, String cursor) {
    return engine.takeBack(id, cursor);
  }

  @Override
  public CompletableFuture<View> subscribe(String id, Interest interest) {
    return engine.subscribe(id, interest);
  }

  @Override
  public CompletableFuture<View> assign(String id, List<TopicPartition> partitions) {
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
  public CompletableFuture<View> seek(String id, @Nullable String cursor, Seek seek) {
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
