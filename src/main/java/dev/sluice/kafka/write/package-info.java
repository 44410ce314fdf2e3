/** Sends a request's records through Kafka's producer. */
@NullMarked
package dev.sluice.kafka.write;

import org.jspecify.annotations.NullMarked;
