package dev.sluice.coordinator.machine;

import java.util.UUID;

/** A partition of one particular topic, which a later topic of the same name does not share. */
public record PartitionId(UUID topicId, int partition) {}
