/**
 * What the embedded engine is given: its settings, and the disk, store, clock and executors that it
 * runs on.
 */
@NullMarked
package dev.sluice.embedded.platform;

import org.jspecify.annotations.NullMarked;
