/** The cluster's topics: what is known of them, where their partitions stand, and changes. */
@NullMarked
package dev.sluice.kafka.topics;

import org.jspecify.annotations.NullMarked;
