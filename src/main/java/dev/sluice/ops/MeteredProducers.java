package dev.sluice.ops;

import static java.util.Objects.requireNonNull;

import dev.sluice.engine.Producers;
import dev.sluice.engine.WrittenOffsets;
import io.micrometer.core.instrument.Timer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Counts and times the writes that succeed. A repeat of a numbered request is not one. */
record MeteredProducers(Producers engine, TopicTrafficCounters traffic, Map<Acks, Timer> timers)
    implements Producers {
  @Override
  public CompletableFuture<WrittenOffsets> produce(Write write, Acks acks) {
    long start = System.nanoTime();
    CompletableFuture<WrittenOffsets> answer = engine.produce(write, acks);
    var unused =
        answer.thenRun(
            () -> {
              time(acks, start);
              traffic.countWrite(write);
            });
    return answer;
  }

  @Override
  public CompletableFuture<WriteReceipt> transact(
      SequencedRequest attempt, List<Write> writes, @Nullable CursorCommit commit) {
    long start = System.nanoTime();
    CompletableFuture<WriteReceipt> answer = engine.transact(attempt, writes, commit);
    var unused =
        answer.thenAccept(
            receipt -> {
              if (!receipt.duplicate()) {
                time(Acks.ALL, start);
                writes.forEach(traffic::countWrite);
              }
            });
    return answer;
  }

  @Override
  public CompletableFuture<ProducerInfo> open(@Nullable String name, String mark) {
    return engine.open(name, mark);
  }

  @Override
  public CompletableFuture<ProducerInfo> describe(String producer) {
    return engine.describe(producer);
  }

  @Override
  public CompletableFuture<Void> delete(String producer) {
    return engine.delete(producer);
  }

  @Override
  public CompletableFuture<Optional<WriteReceipt>> recall(SequencedRequest attempt) {
    return engine.recall(attempt);
  }

  private void time(Acks acks, long startNanos) {
    requireNonNull(timers.get(acks)).record(System.nanoTime() - startNanos, TimeUnit.NANOSECONDS);
  }
}
