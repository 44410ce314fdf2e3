/** Reads partitions through pooled consumers, and tells those who wait when one has grown. */
@NullMarked
package dev.sluice.kafka.read;

import org.jspecify.annotations.NullMarked;
