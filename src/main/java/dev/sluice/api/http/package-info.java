/**
 * The native HTTP API, with a subpackage for each feature. A controller checks what the request
 * alone decides, calls the engine's contract and shapes the response; it never learns which engine
 * runs. Refusals are thrown, and {@code errors} turns them into problem documents.
 */
@NullMarked
package dev.sluice.api.http;

import org.jspecify.annotations.NullMarked;
