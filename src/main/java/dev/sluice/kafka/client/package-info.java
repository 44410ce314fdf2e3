/** What every part of the Kafka engine needs to talk to a cluster: clients, and their failures. */
@NullMarked
package dev.sluice.kafka.client;

import org.jspecify.annotations.NullMarked;
