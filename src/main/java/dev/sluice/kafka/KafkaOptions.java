package dev.sluice.kafka;

import dev.sluice.engine.Limits;
import dev.sluice.kafka.client.ClientProperties;
import java.time.Duration;

/**
 * The Kafka engine's settings.
 *
 * @param bootstrapServers brokers to ask first, as {@code host:port} with commas between
 * @param namespace starts the names of the internal topics and of the transactional ids
 * @param advertisedUrl where the other replicas reach this one, or empty. It is compared as text,
 *     so it must be normalised
 * @param maxBlock how long a produce waits for room in the write buffer
 * @param bufferBytes the records that may wait for a broker
 */
public record KafkaOptions(
    String bootstrapServers,
    String namespace,
    String advertisedUrl,
    ClientProperties properties,
    Limits limits,
    Duration maxBlock,
    long bufferBytes) {}
