package dev.sluice.api.http.v1.consumers;

import dev.sluice.api.http.request.FieldChecks;
import dev.sluice.engine.Names;
import dev.sluice.engine.TopicPartition;
import io.swagger.v3.oas.annotations.media.Schema;
import jakarta.validation.constraints.Min;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A partition of a topic. */
@Schema(name = "TopicPartition")
public record PartitionJson(String topic, @Min(0) int partition) {
  public static List<PartitionJson> of(List<TopicPartition> partitions) {
    return partitions.stream().map(p -> new PartitionJson(p.topic(), p.partition())).toList();
  }

  /** Checks a request's {@code partitions}. */
  static List<TopicPartition> check(@Nullable List<PartitionJson> partitions) {
    return FieldChecks.distinct("partitions", partitions, PartitionJson::checked, p -> p);
  }

  TopicPartition checked(String path) {
    return new TopicPartition(Names.check(path + ".topic", topic), partition);
  }
}
