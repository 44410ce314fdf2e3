package dev.sluice.kafka.producers;

import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** One producer at this replica. Its requests take turns, and whose turn it is may use the rest. */
final class ProducerSession {
  final String id;
  final Lock lock = new ReentrantLock(true);

  /**
   * Those who have the turn or wait for it. Guarded by {@link ProducerSessions}, like the two
   * below.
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
