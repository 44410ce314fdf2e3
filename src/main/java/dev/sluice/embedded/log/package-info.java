/**
 * One partition's log: segments in Kafka's format, their indexes, retention and compaction.
 *
 * <p>Batches <em>tile</em> a log: each starts at the offset where the one before it ended, also
 * after compaction. A batch's CRC leaves its offset out, and this is what checks it.
 *
 * <p>Nothing here starts a thread or reads a clock. One writer appends; readers run beside it.
 */
@NullMarked
package dev.sluice.embedded.log;

import org.jspecify.annotations.NullMarked;
