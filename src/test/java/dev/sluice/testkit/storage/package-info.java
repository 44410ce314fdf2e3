/**
 * Helpers for tests of the embedded engine's storage: real storage without threads, a disk that
 * injects faults, and a disk and a store in memory.
 */
@NullMarked
package dev.sluice.testkit.storage;

import org.jspecify.annotations.NullMarked;
