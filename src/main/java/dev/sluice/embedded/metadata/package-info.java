/**
 * The embedded engine's metadata store on RocksDB, and the layouts of the rows that only this
 * engine has: topics, segments and producers. The rows of groups are in {@link
 * dev.sluice.coordinator.rows}.
 */
@NullMarked
package dev.sluice.embedded.metadata;

import org.jspecify.annotations.NullMarked;
