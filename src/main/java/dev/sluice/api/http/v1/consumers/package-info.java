/**
 * The routes of a consumer, and the JSON for partitions and offsets. Its poll is in {@code
 * records}.
 */
@NullMarked
package dev.sluice.api.http.v1.consumers;

import org.jspecify.annotations.NullMarked;
