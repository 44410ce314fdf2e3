/**
 * The contract between the HTTP API and an engine: interfaces, values, the error catalogue and the
 * partitioner. It imports nothing of Sluice.
 *
 * <p>Callers check what a request alone decides: its shape, names and the limits on its size. An
 * engine checks what depends on its state. Both refuse with a {@link
 * dev.sluice.engine.SluiceException}. A method that returns a future may refuse either by throwing
 * or through the future. Every other method blocks until its change is durable.
 */
@NullMarked
package dev.sluice.engine;

import org.jspecify.annotations.NullMarked;
