/**
 * The embedded engine's consumers and groups: locks, timers, reads and writes around the pure logic
 * of {@link dev.sluice.group}.
 *
 * <p>Each group has one lock, in its {@code GroupCell}. Under it the group decides and its rows are
 * queued for the journal, so they are written in the order decided. Reading records and waiting for
 * a sync happen outside it.
 */
@NullMarked
package dev.sluice.embedded.consumer;

import org.jspecify.annotations.NullMarked;
