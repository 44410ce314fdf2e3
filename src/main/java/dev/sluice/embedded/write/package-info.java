/**
 * The storage service, which owns the order of writes.
 *
 * <pre>
 * submit -> queue -> journal (one write, one sync a round) -> segments and store -> answer
 * checkpoint: sync the segments, record them and the journal's sequence in the store, sync that
 * </pre>
 *
 * Every durable change is one journal entry, and is applied only once it is synced. Start-up cuts
 * the segments back to the checkpoint and applies the entries after it through the same code.
 */
@NullMarked
package dev.sluice.embedded.write;

import org.jspecify.annotations.NullMarked;
