/**
 * Producers on the Kafka engine: sequences, fencing and transactions.
 *
 * <p>A request with a sequence is one Kafka transaction that holds its records, its producer's new
 * state, its receipt and its consumer's offsets. Each producer has its own {@code
 * transactional.id}. A replica that wants to write first initialises a client under that id, which
 * fences any other replica and ends its transaction, and only then reads the state. So a cached
 * state is either the newest, or Kafka refuses the transaction that is based on it.
 *
 * <p>The cache is therefore trusted only to accept the next sequence. A duplicate or a refusal is
 * confirmed from the topic, which {@code ProducerStateReader} reads to its end.
 */
@NullMarked
package dev.sluice.kafka.producers;

import org.jspecify.annotations.NullMarked;
