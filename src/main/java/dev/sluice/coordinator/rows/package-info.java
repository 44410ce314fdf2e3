/**
 * The stored form of groups, consumers and offsets, as rows of key and value bytes. The embedded
 * engine keeps them in RocksDB, and the Kafka engine in a compacted topic. Each row's class
 * documents its layout, which later releases must go on reading.
 */
@NullMarked
package dev.sluice.coordinator.rows;

import org.jspecify.annotations.NullMarked;
