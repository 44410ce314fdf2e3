package dev.sluice.ingest;

import java.time.Duration;

/**
 * What an operator decides about produce requests.
 *
 * @param autoCreateTopics whether the first produce to a missing topic creates it
 * @param maxBlock how long a request may wait for memory before it is refused as overloaded
 */
public record ProduceOptions(boolean autoCreateTopics, Duration maxBlock) {}
