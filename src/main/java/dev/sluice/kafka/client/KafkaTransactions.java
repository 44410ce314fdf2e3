package dev.sluice.kafka.client;

import java.time.Duration;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.errors.TimeoutException;

/**
 * Commits a transaction whose records may still be under way.
 *
 * <p>Kafka's client should hold a commit back until they are confirmed. But its sender thread looks
 * for such records before it takes the lock under which it picks the next request, so a commit can
 * overtake those that were sent in between. With transaction version 2 the broker then answers
 * {@code INVALID_TXN_STATE} or, if it has earlier records, commits only those.
 */
public final class KafkaTransactions {
  private KafkaTransactions() {}

  /**
   * First waits for the last record's acknowledgement, which shows that the sender thread has seen
   * all the records. A send that failed also fails the commit.
   */
  public static void commit(Producer<?, ?> producer, Future<?> lastSent, Duration timeout) {
    if (!KafkaFailures.isDoneWithin(lastSent, timeout)) {
      throw new TimeoutException("No broker confirmed a write in " + timeout.toSeconds() + " s.");
    }
    producer.commitTransaction();
  }
}
