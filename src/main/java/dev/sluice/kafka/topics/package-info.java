/**
 * The cluster's topics: a cache of their metadata, lookups of their partitions' offsets, and
 * creating, altering and deleting them.
 */
@NullMarked
package dev.sluice.kafka.topics;

import org.jspecify.annotations.NullMarked;
