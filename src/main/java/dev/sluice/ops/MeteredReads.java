package dev.sluice.ops;

import dev.sluice.engine.Fetch;
import dev.sluice.engine.Place;
import dev.sluice.engine.Reads;
import dev.sluice.engine.Slice;
import dev.sluice.engine.Topic;
import dev.sluice.engine.TopicPartition;
import java.util.concurrent.CompletableFuture;

/** Counts what reads and streams return. */
record MeteredReads(Reads engine, Traffic traffic) implements Reads {
  @Override
  public CompletableFuture<Slice> read(TopicPartition partition, Place from, Fetch fetch) {
    CompletableFuture<Slice> answer = engine.read(partition, from, fetch);
    var unused = answer.thenAccept(traffic::read);
    return answer; // The engine's own, so that cancelling it ends the wait.
  }

  @Override
  public CompletableFuture<Long> offsetOf(TopicPartition partition, Place place) {
    return engine.offsetOf(partition, place);
  }

  @Override
  public Watch watch(Topic topic, int partition, Runnable onChange) {
    return engine.watch(topic, partition, onChange);
  }
}
