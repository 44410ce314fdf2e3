package dev.sluice.api.http.v1.topics;

import dev.sluice.engine.Topic;
import dev.sluice.engine.Topics;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A topic, its settings and its partitions.
 *
 * @param id Differs from that of any earlier topic of the same name.
 * @param config Every setting with its current value, including the defaults.
 */
@Schema(name = "Topic")
record TopicResponse(
    String id,
    String name,
    int partitionCount,
    int replicationFactor,
    Map<String, String> config,
    List<PartitionResponse> partitions) {

  /**
   * Where a partition stands. A number is null where the engine cannot know it.
   *
   * @param logStartOffset The first offset that is still kept.
   * @param lastStableOffset No transaction is open below this offset.
   * @param highWatermark Records below this offset are durable and can be read.
   * @param logEndOffset The offset that the next record will get.
   * @param sizeBytes The size of the log on disk.
   * @param leader The id of the broker that leads.
   * @param replicas The brokers that hold a copy.
   * @param isr The replicas that are in sync.
   * @param osr The replicas that are out of sync.
   */
  @Schema(name = "Partition")
  record PartitionResponse(
      int partition,
      @Nullable Long logStartOffset,
      @Nullable Long lastStableOffset,
      @Nullable Long highWatermark,
      @Nullable Long logEndOffset,
      @Nullable Long sizeBytes,
      @Nullable Integer leader,
      List<Integer> replicas,
      List<Integer> isr,
      List<Integer> osr) {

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

  static TopicResponse of(Topics.TopicInfo description) {
    Topic topic = description.topic();
    return new TopicResponse(
        topic.id().toString(),
        topic.name(),
        topic.partitionCount(),
        description.replicationFactor(),
        topic.config().inForce(),
        description.partitions().stream().map(PartitionResponse::of).toList());
  }
}
