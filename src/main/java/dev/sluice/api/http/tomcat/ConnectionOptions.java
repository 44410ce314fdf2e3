package dev.sluice.api.http.tomcat;

import java.time.Duration;

/**
 * How long the server waits for a client.
 *
 * @param idleTimeout between requests
 * @param stallTimeout within a request or an answer
 * @param minBytesPerSecond each so many bytes earn back a second of the stall timeout
 */
public record ConnectionOptions(
    Duration idleTimeout, Duration stallTimeout, long minBytesPerSecond) {}
