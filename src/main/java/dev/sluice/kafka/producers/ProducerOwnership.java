package dev.sluice.kafka.producers;

import dev.sluice.engine.LocalReplica;
import dev.sluice.engine.OwnerReplica;
import dev.sluice.engine.ProducerSequence;
import dev.sluice.engine.Refusals;
import dev.sluice.kafka.client.KafkaClients;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/**
 * Decides which replica writes for a producer. Any could, but two that took turns would fence each
 * other at every request. So the last to have written is the owner, and the others forward requests
 * to it.
 */
final class ProducerOwnership {
  private final KafkaClients clients;
  private final TransactionAdmin transactions;
  private final ProducerStateLog log;
  private final ProducerSessions sessions;
  private final InstantSource clock;
  private final LocalReplica replica;

  ProducerOwnership(
      KafkaClients clients,
      TransactionAdmin transactions,
      ProducerStateLog log,
      ProducerSessions sessions,
      InstantSource clock) {
    this.clients = clients;
    this.transactions = transactions;
    this.log = log;
    this.sessions = sessions;
    this.clock = clock;
    this.replica = clients.options().replica();
  }

  /** A state to store, which makes this replica the owner. */
  StoredProducer ownedState(String id, ProducerSequence sequences) {
    return new StoredProducer(id, sequences, clock.millis(), replica.url());
  }

  /** A producer as it is stored now. */
  @Nullable StoredProducer find(String id) {
    StoredProducer state = log.current().state(id);
    return state == null || state.hasExpired(clock.millis()) ? null : state;
  }

  StoredProducer get(String id) {
    return existing(id, find(id));
  }

  static StoredProducer existing(String id, @Nullable StoredProducer state) {
    if (state == null) {
      throw ProducerSequence.producerNotFound(id);
    }
    return state;
  }

  /** If another replica owns the producer, throws the refusal that has the request forwarded. */
  void deferToOwner(@Nullable StoredProducer state) {
    if (state != null && !state.owner().isEmpty() && !state.owner().equals(replica.url())) {
      throw Refusals.ownedBy(new RemoteProducerOwner(state.id(), state.owner()));
    }
  }

  /** Takes note if another replica has written for a producer since this one did. */
  void noteSuccessor(@Nullable StoredProducer remembered, @Nullable StoredProducer stored) {
    if (remembered != null && stored != null && !stored.equals(remembered)) {
      replica.lostTo(stored.owner(), "producer " + stored.id());
    }
  }

  /**
   * Fences every other client of the producer, and then reads its state into the session, whose
   * lock the caller holds.
   */
  TransactionalClient acquire(ProducerSession session) {
    replica.requireNoConflict();
    session.closeClient();
    var client = new TransactionalClient(clients, transactions, session.id);
    try {
      session.state = find(session.id);
    } catch (RuntimeException e) {
      client.close();
      throw e;
    }
    session.client = client;
    return client;
  }

  private final class RemoteProducerOwner implements OwnerReplica {
    private final String producer;
    private final String owner;

    RemoteProducerOwner(String producer, String owner) {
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
      sessions.withLock(
          producer,
          session -> {
            if (session.client == null) { // Else another request has done it.
              StoredProducer state = find(producer);
              if (state != null && state.owner().equals(owner)) {
                acquire(session);
              }
            }
            return session;
          });
    }
  }
}
