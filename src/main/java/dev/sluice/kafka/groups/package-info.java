/**
 * Consumers and groups on Kafka. They run in a {@link dev.sluice.coordinator.Coordinator}, as on
 * the embedded engine. Kafka stores their rows and fences their owner.
 *
 * <p>Groups hash to shards. A shard is a partition of a compacted topic, written only in
 * transactions, and it has one transactional id: whoever initialised that last is its owner. The
 * {@code Directory} tells the other replicas who that is. It is only a hint, and safety never rests
 * on it.
 */
@NullMarked
package dev.sluice.kafka.groups;

import org.jspecify.annotations.NullMarked;
