/**
 * Consumers and groups on Kafka. They run in a {@link dev.sluice.coordinator.Coordinator}, as on
 * the embedded engine, and are not members of Kafka's own groups. Kafka stores their rows and
 * fences their owner.
 *
 * <p>Groups hash to 16 shards. A shard is a partition of a compacted topic that is written only in
 * transactions, under one transactional id. The replica that initialised that id last owns the
 * shard. {@code ShardOwnerRegistry} tells the other replicas where to forward requests. It is only
 * a hint: correctness rests on the fencing.
 */
@NullMarked
package dev.sluice.kafka.groups;

import org.jspecify.annotations.NullMarked;
