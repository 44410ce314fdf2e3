/** The routes of a consumer, but for its poll, and the JSON for partitions and offsets. */
@NullMarked
package dev.sluice.http.consumers;

import org.jspecify.annotations.NullMarked;
