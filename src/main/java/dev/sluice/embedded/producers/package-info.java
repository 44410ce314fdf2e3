/**
 * Producers on the embedded engine: sequences, fencing and transactions.
 *
 * <p>A request is one journal entry with its records, its producer's row, its receipt and its
 * consumer's offsets. Room in the write buffer is reserved before any lock. Locks are then taken in
 * this order: the set of producers, one producer, the consumer's group, the journal's queue. None
 * is held while a write is awaited.
 */
@NullMarked
package dev.sluice.embedded.producers;

import org.jspecify.annotations.NullMarked;
