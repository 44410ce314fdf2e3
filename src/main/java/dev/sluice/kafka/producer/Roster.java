package dev.sluice.kafka.producer;

import dev.sluice.engine.Producers.View;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.Sequences;
import dev.sluice.kafka.client.Clients;
import dev.sluice.kafka.client.Failures;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Opens and removes producers. Any replica does so itself: the point of either is to fence the
 * holder. Opens that overlap can exceed the limit by their number.
 */
final class Roster implements AutoCloseable {
  /** Every replica must take a producer for expired before one removes it, whatever its clock. */
  private static final Duration CLOCK_SKEW = Duration.ofHours(1);

  private final Clients clients;
  private final StateLog log;
  private final Rows rows;
  private final Seats seats;
  private final Custody custody;
  private final InstantSource clock;

  /** For the rows that nobody else can be writing: those of new and of expired unnamed ones. */
  private @Nullable Producer<byte[], byte[]> plain;

  private boolean closed;

  Roster(
      Clients clients, StateLog log, Rows rows, Seats seats, Custody custody, InstantSource clock) {
    this.clients = clients;
    this.log = log;
    this.rows = rows;
    this.seats = seats;
    this.custody = custody;
    this.clock = clock;
  }

  View openUnnamed(String mark) {
    String id = Sequences.unnamedId(mark);
    requireRoom(log.current(), id);
    var state = new ProducerState(id, Sequences.start(0), clock.millis(), "");
    store(List.of(rows.state(state)));
    return state.view();
  }

  View open(String name) {
    StateTable table = log.current();
    if (table.state(name) == null) {
      requireRoom(table, name);
    }
    return seats.with(
        name,
        seat -> {
          TransactionalClient client = custody.take(seat);
          Sequences sequences =
              seat.state == null
                  ? Sequences.start(log.known().firstEpoch())
                  : seat.state.sequences().reopened();
          ProducerState opened = custody.stamped(name, sequences);
          commit(seat, client, List.of(rows.state(opened)));
          seat.state = opened;
          return opened.view();
        });
  }

  void delete(String id) {
    custody.get(id); // Kafka keeps a transactional id for days, so a typo must not make one.
    seats.with(
        id,
        seat -> {
          try {
            TransactionalClient client = custody.take(seat);
            commit(seat, client, rows.removal(Custody.existing(id, seat.state)));
            return seat;
          } finally {
            seat.vacate();
          }
        });
  }

  /** Removes the rows of the unnamed producers that are known to have expired. */
  void expire() {
    long safely = clock.millis() - CLOCK_SKEW.toMillis();
    if (log.known().states().stream().anyMatch(state -> state.hasExpired(safely))) {
      store(
          log.current().states().stream()
              .filter(state -> state.hasExpired(safely))
              .flatMap(state -> rows.removal(state).stream())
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

  private void requireRoom(StateTable table, String id) {
    // It is charged once its row is read back.
    clients.options().memory().reserve(StateTable.heapBytesOf(id), "this producer").close();
    int limit = clients.options().limits().producers();
    long now = clock.millis();
    if (table.states().size() >= limit
        && table.states().stream().filter(state -> !state.hasExpired(now)).count() >= limit) {
      throw Refusals.limitExceeded("producers", limit, "producers");
    }
  }

  private static void commit(
      Seat seat, TransactionalClient client, List<ProducerRecord<byte[], byte[]>> records) {
    try {
      client.inTransaction(
          () -> {
            client.send(records);
            client.commit();
            return records;
          });
    } catch (RuntimeException e) {
      seat.vacate();
      throw e;
    }
  }

  private void store(List<ProducerRecord<byte[], byte[]>> records) {
    Failures.translate(() -> records.stream().map(plain()::send).toList()).forEach(Failures::await);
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
