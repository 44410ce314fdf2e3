/**
 * Consumers and groups for either engine: the locks, timers, reads and writes around the pure logic
 * of {@link dev.sluice.coordinator.group}. {@link dev.sluice.coordinator.Coordinator} is the public
 * face. An engine supplies the topics and stores the rows.
 *
 * <p>Each group has one lock, in its {@code StateMachineRunner}. Under it the group decides and its
 * rows are queued, so they are written in the order decided. Reading records and waiting for a
 * write happen outside it.
 */
@NullMarked
package dev.sluice.coordinator;

import org.jspecify.annotations.NullMarked;
