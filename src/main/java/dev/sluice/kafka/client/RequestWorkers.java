package dev.sluice.kafka.client;

import dev.sluice.engine.Workers;
import java.time.Duration;
import java.util.stream.Stream;

/**
 * The threads on which requests wait for Kafka's clients. Each kind of request has its own, so that
 * one which hangs, as on a partition without a leader, leaves the others their turn.
 */
public record RequestWorkers(
    Workers topics, Workers writes, Workers producers, Workers groups, Workers reads)
    implements AutoCloseable {
  public static RequestWorkers start(Duration timeout) {
    return new RequestWorkers(
        new Workers("kafka-topics", 16, timeout),
        new Workers("kafka-writes", 32, timeout),
        new Workers("kafka-producers", 128, timeout),
        new Workers("kafka-groups", 64, timeout),
        new Workers("kafka-reads", 64, timeout));
  }

  @Override
  public void close() {
    Stream.of(topics, writes, producers, groups, reads).forEach(Workers::close);
  }
}
