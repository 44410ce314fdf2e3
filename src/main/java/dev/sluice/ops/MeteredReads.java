package dev.sluice.ops;

import dev.sluice.engine.FetchOptions;
import dev.sluice.engine.OffsetQuery;
import dev.sluice.engine.Reads;
import dev.sluice.engine.RecordSlice;
import dev.sluice.engine.Topic;
import dev.sluice.engine.TopicPartition;
import java.util.concurrent.CompletableFuture;

/** Counts what reads and streams return. */
record MeteredReads(Reads engine, TopicTrafficCounters traffic) implements Reads {
  @Override
  public CompletableFuture<RecordSlice> read(
      TopicPartition partition, OffsetQuery from, FetchOptions fetch) {
    CompletableFuture<RecordSlice> answer = engine.read(partition, from, fetch);
    var unused = answer.thenAccept(traffic::countRead);
    return answer; // The engine's own, so that cancelling it ends the wait.
  }

  @Override
  public CompletableFuture<Long> offsetOf(TopicPartition partition, OffsetQuery place) {
    return engine.offsetOf(partition, place);
  }

  @Override
  public Watch watch(Topic topic, int partition, Runnable onChange) {
    return engine.watch(topic, partition, onChange);
  }
}
