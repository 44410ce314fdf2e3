package dev.sluice.engine;

import java.util.UUID;

/**
 * A topic at one moment.
 *
 * @param id differs from that of any earlier topic of the same name
 */
public record Topic(UUID id, String name, int partitionCount, TopicConfig config) {}
