/**
 * What every part of the Kafka engine needs to talk to a cluster: the settings, Kafka's clients and
 * the translation of their exceptions, health checks, and Sluice's own compacted topics with their
 * reader.
 */
@NullMarked
package dev.sluice.kafka.client;

import org.jspecify.annotations.NullMarked;
