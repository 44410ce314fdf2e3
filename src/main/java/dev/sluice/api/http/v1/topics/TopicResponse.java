package dev.sluice.api.http.v1.topics;

import dev.sluice.engine.Topic;
import dev.sluice.engine.Topics;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import java.util.Map;

/**
 * A topic, its settings and its partitions.
 *
 * @param id Differs from that of any earlier topic of the same name.
 * @param config The value in force of every setting.
 */
@Schema(name = "Topic")
record TopicResponse(
    String id,
    String name,
    int partitionCount,
    int replicationFactor,
    Map<String, String> config,
    List<PartitionResponse> partitions) {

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
