/**
 * Passes a request on to the replica that owns what it names. No route knows of this: a handler
 * only lets the engine's refusal through, before it has changed anything or begun its response.
 */
@NullMarked
package dev.sluice.api.http.forward;

import org.jspecify.annotations.NullMarked;
