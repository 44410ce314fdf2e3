/** The cluster's topics: what is known of them, where their partitions stand, and changes. */
@NullMarked
package dev.sluice.kafka.topic;

import org.jspecify.annotations.NullMarked;
