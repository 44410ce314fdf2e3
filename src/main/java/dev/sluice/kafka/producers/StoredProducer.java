package dev.sluice.kafka.producers;

import dev.sluice.engine.ProducerSequence;
import dev.sluice.engine.Producers.ProducerInfo;
import dev.sluice.engine.Producers.SequencedRequest;

/**
 * One producer, as its last transaction left it.
 *
 * @param owner the URL of the replica that wrote this, or empty if any may take the producer
 */
record StoredProducer(String id, ProducerSequence sequences, long lastUsedAt, String owner) {
  boolean hasExpired(long now) {
    return !ProducerSequence.isNamed(id) && now - lastUsedAt >= ProducerSequence.UNNAMED_LIFE_MS;
  }

  boolean expects(SequencedRequest attempt) {
    return attempt.epoch() == sequences.epoch() && attempt.sequence() == sequences.next();
  }

  ProducerInfo view() {
    return new ProducerInfo(id, sequences.epoch(), sequences.next());
  }
}
