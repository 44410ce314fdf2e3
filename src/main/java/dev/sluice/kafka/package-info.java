/**
 * The engine that keeps everything in a Kafka cluster. {@link dev.sluice.kafka.KafkaEngine} is its
 * face, and wires the subpackages. Each depends only on those before it: {@code client}, {@code
 * topics}, {@code write}, {@code read}, {@code groups}, {@code producers}.
 */
@NullMarked
package dev.sluice.kafka;

import org.jspecify.annotations.NullMarked;
