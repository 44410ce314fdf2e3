/** Requests that outlive their handler: they wait for the engine or a client without a thread. */
@NullMarked
package dev.sluice.api.http.async;

import org.jspecify.annotations.NullMarked;
