/** Puts a {@link dev.sluice.coordinator.Coordinator} on the embedded storage. */
@NullMarked
package dev.sluice.embedded.consumer;

import org.jspecify.annotations.NullMarked;
