package dev.sluice.api.http.restproxy;

import dev.sluice.api.http.request.WholeNumbers;
import dev.sluice.engine.Names;
import dev.sluice.engine.TopicPartition;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A body that lists partitions. */
record PartitionList(@Nullable List<TopicPartition> partitions) {
  /** Each once, in the order of the body. */
  List<TopicPartition> required() {
    if (partitions == null) {
      throw RestProxyErrors.unprocessable("partitions is required. Add it to the JSON body.");
    }
    return partitions.stream()
        .distinct()
        .map(each -> checked(each.topic(), each.partition()))
        .toList();
  }

  static TopicPartition checked(String topic, int partition) {
    return RestProxyErrors.checked(
        () ->
            new TopicPartition(
                Names.check("topic", topic),
                (int) WholeNumbers.check("partition", partition, 0, Integer.MAX_VALUE)));
  }
}
