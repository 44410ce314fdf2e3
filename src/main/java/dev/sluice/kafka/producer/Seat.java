package dev.sluice.kafka.producer;

import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** One producer at this replica. Its requests take turns, and whose turn it is may use the rest. */
final class Seat {
  final String id;
  final Lock turn = new ReentrantLock(true);

  /** Those who have the turn or wait for it. Guarded by {@link Seats}, like the two below. */
  int users;

  long leftAtNanos;
  long countedBytes;

  /** Null unless this replica has taken the producer. It may have been fenced since. */
  @Nullable TransactionalClient client;

  /** What was stored after the client fenced all others, or what it has written since. */
  @Nullable ProducerState state;

  Seat(String id) {
    this.id = id;
  }

  void vacate() {
    if (client != null) {
      client.close();
    }
    client = null;
    state = null;
  }
}
