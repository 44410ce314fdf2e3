package dev.sluice.kafka.producer;

import dev.sluice.engine.LocalReplica;
import dev.sluice.engine.Owner;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.Sequences;
import dev.sluice.kafka.client.Clients;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/**
 * Which replica writes for a producer. Any could, but two that took turns would fence each other at
 * every request. So the last to have written is the owner, and the others send requests there.
 */
final class Custody {
  private final Clients clients;
  private final TransactionalIds ids;
  private final StateLog log;
  private final Seats seats;
  private final InstantSource clock;
  private final LocalReplica replica;

  Custody(Clients clients, TransactionalIds ids, StateLog log, Seats seats, InstantSource clock) {
    this.clients = clients;
    this.ids = ids;
    this.log = log;
    this.seats = seats;
    this.clock = clock;
    this.replica = clients.options().replica();
  }

  /** A state to store, which makes this replica the owner. */
  ProducerState stamped(String id, Sequences sequences) {
    return new ProducerState(id, sequences, clock.millis(), replica.url());
  }

  /** A producer as it is stored now. */
  @Nullable ProducerState find(String id) {
    ProducerState state = log.current().state(id);
    return state == null || state.hasExpired(clock.millis()) ? null : state;
  }

  ProducerState get(String id) {
    return existing(id, find(id));
  }

  static ProducerState existing(String id, @Nullable ProducerState state) {
    if (state == null) {
      throw Sequences.producerNotFound(id);
    }
    return state;
  }

  /** Refuses in favour of the owner, if the state names another. */
  void deferToOwner(@Nullable ProducerState state) {
    if (state != null && !state.owner().isEmpty() && !state.owner().equals(replica.url())) {
      throw Refusals.ownedBy(new Elsewhere(state.id(), state.owner()));
    }
  }

  /** Takes note if another replica has written for a producer since this one did. */
  void noteSuccessor(@Nullable ProducerState remembered, @Nullable ProducerState stored) {
    if (remembered != null && stored != null && !stored.equals(remembered)) {
      replica.lostTo(stored.owner(), "producer " + stored.id());
    }
  }

  /** Fences every other holder of a seat's producer, and then learns its state, if it has one. */
  TransactionalClient take(Seat seat) {
    replica.requireNoConflict();
    seat.vacate();
    var client = new TransactionalClient(clients, ids, seat.id);
    try {
      seat.state = find(seat.id);
    } catch (RuntimeException e) {
      client.close();
      throw e;
    }
    seat.client = client;
    return client;
  }

  private final class Elsewhere implements Owner {
    private final String producer;
    private final String owner;

    Elsewhere(String producer, String owner) {
      this.producer = producer;
      this.owner = owner;
    }

    @Override
    public String url() {
      return owner;
    }

    @Override
    public void refresh() {
      log.current();
    }

    @Override
    public void takeOver() {
      seats.with(
          producer,
          seat -> {
            if (seat.client == null) { // Else another request has done it.
              ProducerState state = find(producer);
              if (state != null && state.owner().equals(owner)) {
                take(seat);
              }
            }
            return seat;
          });
    }
  }
}
