/**
 * One partition's log: segments in Kafka's format, their indexes, retention and compaction.
 *
 * <p>A log has no gaps between batches: each starts at the offset where the one before it ended,
 * even after compaction. Readers check this, because a batch's CRC does not cover its offset.
 *
 * <p>Nothing here starts a thread or reads a clock. One thread at a time appends, and any number
 * read.
 */
@NullMarked
package dev.sluice.embedded.log;

import org.jspecify.annotations.NullMarked;
