package dev.sluice.kafka.producers;

import dev.sluice.engine.ProducerSequence;
import dev.sluice.engine.Producers.ProducerInfo;
import dev.sluice.engine.Refusals;
import dev.sluice.kafka.client.KafkaClients;
import dev.sluice.kafka.client.KafkaFailures;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/**
 * Opens and removes producers. Neither request is forwarded, since both are meant to fence the
 * current owner. Concurrent opens can exceed the limit on producers by their number.
 */
final class ProducerLifecycle implements AutoCloseable {
  /**
   * Removal waits this long after expiry, so that even a replica with a slow clock sees the
   * producer as expired.
   */
  private static final Duration CLOCK_SKEW = Duration.ofHours(1);

  private final KafkaClients clients;
  private final ProducerStateLog log;
  private final ProducerTopicLayout layout;
  private final ProducerSessions sessions;
  private final ProducerOwnership ownership;
  private final InstantSource clock;

  /**
   * Writes the rows of new and of expired unnamed producers. Nobody else writes those, so they need
   * no transaction.
   */
  private @Nullable Producer<byte[], byte[]> plain;

  private boolean closed;

  ProducerLifecycle(
      KafkaClients clients,
      ProducerStateLog log,
      ProducerTopicLayout layout,
      ProducerSessions sessions,
      ProducerOwnership ownership,
      InstantSource clock) {
    this.clients = clients;
    this.log = log;
    this.layout = layout;
    this.sessions = sessions;
    this.ownership = ownership;
    this.clock = clock;
  }

  ProducerInfo openUnnamed(String mark) {
    String id = ProducerSequence.unnamedId(mark);
    requireRoom(log.current(), id);
    var state = new StoredProducer(id, ProducerSequence.start(0), clock.millis(), "");
    store(List.of(layout.state(state)));
    return state.view();
  }

  ProducerInfo open(String name) {
    ProducerStateTable table = log.current();
    if (table.state(name) == null) {
      requireRoom(table, name);
    }
    return sessions.withLock(
        name,
        session -> {
          TransactionalClient client = ownership.acquire(session);
          ProducerSequence sequences =
              session.state == null
                  ? ProducerSequence.start(log.cached().firstEpoch())
                  : session.state.sequences().reopened();
          StoredProducer opened = ownership.ownedState(name, sequences);
          commit(session, client, List.of(layout.state(opened)));
          session.state = opened;
          return opened.view();
        });
  }

  void delete(String id) {
    ownership.get(id); // Kafka keeps a transactional id for days, so a typo must not make one.
    sessions.withLock(
        id,
        session -> {
          try {
            TransactionalClient client = ownership.acquire(session);
            commit(session, client, layout.removal(ProducerOwnership.existing(id, session.state)));
            return session;
          } finally {
            session.closeClient();
          }
        });
  }

  /** Removes the rows of the unnamed producers that are known to have expired. */
  void expire() {
    long safely = clock.millis() - CLOCK_SKEW.toMillis();
    if (log.cached().states().stream().anyMatch(state -> state.hasExpired(safely))) {
      store(
          log.current().states().stream()
              .filter(state -> state.hasExpired(safely))
              .flatMap(state -> layout.removal(state).stream())
              .toList());
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (plain != null) {
      plain.close(Duration.ZERO);
    }
  }

  private void requireRoom(ProducerStateTable table, String id) {
    // Only a check: the heap is charged when the row is read back.
    clients.options().memory().reserve(ProducerStateTable.heapBytesOf(id), "this producer").close();
    int limit = clients.options().limits().producers();
    long now = clock.millis();
    if (table.states().size() >= limit
        && table.states().stream().filter(state -> !state.hasExpired(now)).count() >= limit) {
      throw Refusals.limitExceeded("producers", limit, "producers");
    }
  }

  private static void commit(
      ProducerSession session,
      TransactionalClient client,
      List<ProducerRecord<byte[], byte[]>> records) {
    try {
      client.inTransaction(
          () -> {
            client.send(records);
            client.commit();
            return records;
          });
    } catch (RuntimeException e) {
      session.closeClient();
      throw e;
    }
  }

  private void store(List<ProducerRecord<byte[], byte[]>> records) {
    try {
      records.stream().map(plain()::send).toList().forEach(KafkaFailures::await);
    } catch (KafkaException e) {
      throw KafkaFailures.of(e);
    }
  }

  private synchronized Producer<byte[], byte[]> plain() {
    if (closed) {
      throw Refusals.shuttingDown();
    }
    if (plain == null) {
      plain = clients.producer("producers", Map.of());
    }
    return plain;
  }
}
