/**
 * Server-sent events that follow a topic, without a consumer and without a thread for each stream.
 */
@NullMarked
package dev.sluice.api.http.v1.streams;

import org.jspecify.annotations.NullMarked;
