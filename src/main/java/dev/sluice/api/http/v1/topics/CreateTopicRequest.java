package dev.sluice.api.http.v1.topics;

import dev.sluice.api.http.request.WholeNumbers;
import dev.sluice.engine.Limits;
import dev.sluice.engine.Names;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.Topics;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A topic to create.
 *
 * @param name 1 to 249 characters from A-Z, a-z, 0-9, '.', '_' and '-'. A leading '__' is reserved.
 * @param partitions How many partitions. The default is 1.
 * @param replicationFactor How many copies of each partition are kept. The embedded engine keeps
 *     only 1.
 * @param config Settings under Kafka's names, such as {@code retention.ms}.
 */
record CreateTopicRequest(
    String name,
    @Schema(minimum = "1") @Nullable Integer partitions,
    @Schema(minimum = "1") @Nullable Integer replicationFactor,
    @Nullable Map<String, String> config) {

  Topics.NewTopic toNewTopic(Limits limits) {
    Names.check("name", name);
    if (replicationFactor != null) {
      WholeNumbers.check("replicationFactor", replicationFactor, 1, Short.MAX_VALUE);
    }
    return new Topics.NewTopic(
        name,
        partitions == null ? 1 : checkPartitions(partitions, limits),
        replicationFactor,
        config == null ? Map.of() : config);
  }

  static int checkPartitions(int partitions, Limits limits) {
    if (partitions > limits.topicPartitions()) {
      throw Refusals.limitExceeded(
              "partitions in one topic", limits.topicPartitions(), "topic-partitions")
          .at("partitions");
    }
    return (int) WholeNumbers.check("partitions", partitions, 1, limits.topicPartitions());
  }
}
