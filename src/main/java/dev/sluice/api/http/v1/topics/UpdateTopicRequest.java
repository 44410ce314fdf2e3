package dev.sluice.api.http.v1.topics;

import dev.sluice.api.http.request.FieldChecks;
import dev.sluice.engine.Limits;
import dev.sluice.engine.Topics;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A change to a topic. What is left out stays as it is.
 *
 * @param partitions The new number of partitions, which can only grow. Keys then go to other
 *     partitions than before.
 * @param config Settings to change.
 * @param resetConfig Names of settings that go back to their defaults.
 */
record UpdateTopicRequest(
    @Schema(minimum = "1") @Nullable Integer partitions,
    @Nullable Map<String, String> config,
    @Nullable List<String> resetConfig) {

  Topics.TopicUpdate toUpdate(Limits limits) {
    return new Topics.TopicUpdate(
        partitions == null ? null : CreateTopicRequest.checkPartitions(partitions, limits),
        config == null ? Map.of() : config,
        FieldChecks.distinct("resetConfig", resetConfig, (name, path) -> name, name -> name));
  }
}
