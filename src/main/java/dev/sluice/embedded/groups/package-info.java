/** Puts a {@link dev.sluice.coordinator.Coordinator} on the embedded storage. */
@NullMarked
package dev.sluice.embedded.groups;

import org.jspecify.annotations.NullMarked;
