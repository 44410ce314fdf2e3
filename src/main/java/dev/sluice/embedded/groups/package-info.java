/**
 * Runs one {@link dev.sluice.coordinator.Coordinator} on the embedded storage: its topics come from
 * the catalog, and its rows go through the journal.
 */
@NullMarked
package dev.sluice.embedded.groups;

import org.jspecify.annotations.NullMarked;
