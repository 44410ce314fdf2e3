/** Kafka's record batch format, version 2: building, checking, walking and compressing batches. */
@NullMarked
package dev.sluice.record;

import org.jspecify.annotations.NullMarked;
