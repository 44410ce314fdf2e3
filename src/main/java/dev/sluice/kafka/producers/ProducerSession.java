package dev.sluice.kafka.producers;

import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A producer's state on this replica. Hold {@link #lock} to use {@link #client} or {@link #state}.
 */
final class ProducerSession {
  final String id;
  final Lock lock = new ReentrantLock(true);

  /**
   * The threads that hold the lock or wait for it. Guarded by {@link ProducerSessions}, like the
   * two below.
   */
  int users;

  long idleSinceNanos;
  long countedBytes;

  /** Null unless this replica has taken the producer. It may have been fenced since. */
  @Nullable TransactionalClient client;

  /** What was stored after the client fenced all others, or what it has written since. */
  @Nullable StoredProducer state;

  ProducerSession(String id) {
    this.id = id;
  }

  void closeClient() {
    if (client != null) {
      client.close();
    }
    client = null;
    state = null;
  }
}
