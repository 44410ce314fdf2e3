/** The routes of a consumer, but for its poll, and the JSON for partitions and offsets. */
@NullMarked
package dev.sluice.api.http.v1.consumers;

import org.jspecify.annotations.NullMarked;
