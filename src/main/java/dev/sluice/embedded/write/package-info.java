/**
 * The write path, behind {@link dev.sluice.embedded.write.JournaledStorage}.
 *
 * <pre>
 * write:      admit, queue, journal (one write and one sync for a round), apply, respond
 * checkpoint: sync the segments, record them and the journal's sequence in the store, sync that
 * </pre>
 *
 * Every durable change is one journal entry, and is applied to the logs and the metadata store only
 * once it is synced. Start-up cuts the segments back to the checkpoint and applies the entries
 * after it through the same code.
 */
@NullMarked
package dev.sluice.embedded.write;

import org.jspecify.annotations.NullMarked;
