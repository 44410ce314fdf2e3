/**
 * The contract between an API and an engine: interfaces, values, the error catalogue and the
 * partitioner. It imports nothing of Sluice, and knows no protocol.
 *
 * <p>Callers check what a request alone decides: its shape, names and the limits on its size. An
 * engine checks what depends on its state. Both refuse with a {@link
 * dev.sluice.engine.SluiceException}. A method that returns a future may refuse either by throwing
 * or through the future.
 *
 * <p>No call waits for a disk or a broker on the caller's thread, unless it says so. A future
 * completes once its change is durable, or fails at the deadline of {@link
 * dev.sluice.engine.Limits#engineTimeout}. It may complete on one of the engine's threads, so what
 * depends on it must be brief and must not block.
 */
@NullMarked
package dev.sluice.engine;

import org.jspecify.annotations.NullMarked;
