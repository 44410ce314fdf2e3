/**
 * Producers on the Kafka engine: sequences, fencing and transactions.
 *
 * <p>A numbered request is one Kafka transaction with its records, its producer's new state, its
 * receipt and its consumer's rows. Each producer has a {@code transactional.id} of its own. A
 * replica that wants to write first initialises a client under that id, which settles and fences
 * whatever another had under way, and only then reads the state. So a state that a replica
 * remembers is either the newest, or nothing written on the strength of it can commit.
 *
 * <p>Memory is therefore trusted only to say that a request is the next. Every other answer comes
 * from the {@link dev.sluice.kafka.producer.StateLog}, read to its end.
 */
@NullMarked
package dev.sluice.kafka.producers;

import org.jspecify.annotations.NullMarked;
