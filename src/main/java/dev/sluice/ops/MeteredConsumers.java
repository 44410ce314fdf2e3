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
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Counts what polls deliver. */
record MeteredConsumers(Consumers engine, Traffic traffic) implements Consumers {
  @Override
  public CompletableFuture<Delivery> poll(
      String id, @Nullable String cursor, Fetch fetch, Executor resume) {
    CompletableFuture<Delivery> answer = engine.poll(id, cursor, fetch, resume);
    var unused = answer.thenAccept(delivery -> delivery.slices().forEach(traffic::read));
    return answer; // The engine's own, so that cancelling it ends the wait.
  }

  @Override
  public Consumers guardedBy(ConsumerGuard guard) {
    return new MeteredConsumers(engine.guardedBy(guard), traffic);
  }

  @Override
  public View create(ConsumerOptions options, Interest interest) {
    return engine.create(options, interest);
  }

  @Override
  public View describe(String id) {
    return engine.describe(id);
  }

  @Override
  public View findInstance(String group, String name) {
    return engine.findInstance(group, name);
  }

  @Override
  public void markSent(String id, String cursor) {
    engine.markSent(id, cursor);
  }

  @Override
  public void takeBack(String id, String cursor) {
    engine.takeBack(id, cursor);
  }

  @Override
  public View subscribe(String id, Interest interest) {
    return engine.subscribe(id, interest);
  }

  @Override
  public View assign(String id, List<TopicPartition> partitions) {
    return engine.assign(id, partitions);
  }

  @Override
  public Committed commitCursor(String id, @Nullable String cursor) {
    return engine.commitCursor(id, cursor);
  }

  @Override
  public Committed commitOffsets(String id, List<PartitionOffset> offsets) {
    return engine.commitOffsets(id, offsets);
  }

  @Override
  public View seek(String id, @Nullable String cursor, Seek seek) {
    return engine.seek(id, cursor, seek);
  }

  @Override
  public Heartbeat heartbeat(String id) {
    return engine.heartbeat(id);
  }

  @Override
  public void leave(String id, @Nullable String cursor) {
    engine.leave(id, cursor);
  }
}
