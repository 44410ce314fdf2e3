package dev.sluice.kafka.producer;

import dev.sluice.engine.Producers.Attempt;
import dev.sluice.engine.Producers.View;
import dev.sluice.engine.Sequences;

/**
 * One producer, as its last transaction left it.
 *
 * @param owner the URL of the replica that wrote this, or empty if any may take the producer
 */
record ProducerState(String id, Sequences sequences, long lastUsedAt, String owner) {
  boolean hasExpired(long now) {
    return !Sequences.isNamed(id) && now - lastUsedAt >= Sequences.UNNAMED_LIFE_MS;
  }

  boolean expects(Attempt attempt) {
    return attempt.epoch() == sequences.epoch() && attempt.sequence() == sequences.next();
  }

  View view() {
    return new View(id, sequences.epoch(), sequences.next());
  }
}
