package dev.sluice.kafka.client;

import dev.sluice.engine.concurrent.WorkerPool;
import java.time.Duration;
import java.util.stream.Stream;

/**
 * The threads on which requests wait for Kafka's clients. Each kind of request has its own, so that
 * one which hangs, as on a partition without a leader, leaves the others their turn.
 */
public record KafkaWorkerPools(
    WorkerPool topics, WorkerPool writes, WorkerPool producers, WorkerPool groups, WorkerPool reads)
    implements AutoCloseable {
  public static KafkaWorkerPools start(Duration timeout) {
    return new KafkaWorkerPools(
        new WorkerPool("kafka-topics", 16, timeout),
        new WorkerPool("kafka-writes", 32, timeout),
        new WorkerPool("kafka-producers", 128, timeout),
        new WorkerPool("kafka-groups", 64, timeout),
        new WorkerPool("kafka-reads", 64, timeout));
  }

  @Override
  public void close() {
    Stream.of(topics, writes, producers, groups, reads).forEach(WorkerPool::close);
  }
}
