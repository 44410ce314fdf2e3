/**
 * Jazzer's targets, which {@code .ci/fuzz} runs. Each has the method that Jazzer calls, which
 * throws if an input breaks a promise, and the inputs that a run starts from.
 */
@NullMarked
package dev.sluice.fuzz;

import org.jspecify.annotations.NullMarked;
