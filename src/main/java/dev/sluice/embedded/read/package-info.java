/** Reads of a single partition on the embedded engine, outside any consumer. */
@NullMarked
package dev.sluice.embedded.read;

import org.jspecify.annotations.NullMarked;
