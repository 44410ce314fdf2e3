/**
 * Reads partitions through a pool of Kafka consumers and a shared cache of fetched records, and
 * wakes waiting reads when a partition grows.
 */
@NullMarked
package dev.sluice.kafka.read;

import org.jspecify.annotations.NullMarked;
