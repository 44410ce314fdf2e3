package dev.sluice.group;

import dev.sluice.engine.ConsumerOptions.Assignor;
import java.util.List;
import java.util.Map;

/** What the stored {@link Effect}s of one group add up to. */
public record SavedGroup(
    int generation,
    Assignor assignor,
    Map<PartitionId, Commit> offsets,
    List<SavedConsumer> consumers) {

  /** One consumer, the partitions it held, and the seeks that still hold. */
  public record SavedConsumer(
      Definition definition, List<PartitionId> assignment, Map<PartitionId, Long> seeks) {}
}
