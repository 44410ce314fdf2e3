package dev.sluice.api.http.v1.topics;

import dev.sluice.engine.Topics;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import org.jspecify.annotations.Nullable;

@Schema(
    name = "Partition",
    description = "Where a partition stands. A number is null where the engine cannot know it.")
record PartitionResponse(
    int partition,
    @Schema(description = "The first offset that is still kept.") @Nullable Long logStartOffset,
    @Schema(description = "No transaction is open below this offset.")
        @Nullable Long lastStableOffset,
    @Schema(description = "Records below this offset are durable and can be read.")
        @Nullable Long highWatermark,
    @Schema(description = "The offset that the next record will get.") @Nullable Long logEndOffset,
    @Schema(description = "The size of the log on disk.") @Nullable Long sizeBytes,
    @Schema(description = "The id of the broker that leads.") @Nullable Integer leader,
    @Schema(description = "The brokers that hold a copy.") List<Integer> replicas,
    @Schema(description = "The replicas that are in sync.") List<Integer> isr,
    @Schema(description = "The replicas that are out of sync.") List<Integer> osr) {

  static PartitionResponse of(Topics.PartitionState state) {
    return new PartitionResponse(
        state.partition(),
        state.logStartOffset(),
        state.lastStableOffset(),
        state.highWatermark(),
        state.logEndOffset(),
        state.sizeBytes(),
        state.leader(),
        state.replicas(),
        state.isr(),
        state.osr());
  }
}
