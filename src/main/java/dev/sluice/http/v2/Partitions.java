package dev.sluice.http.v2;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Names;
import dev.sluice.engine.TopicPartition;
import dev.sluice.http.request.Numbers;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A body that lists partitions. */
record Partitions(@Nullable List<TopicPartition> partitions) {
  /** Each once, in the order of the body. */
  List<TopicPartition> required() {
    if (partitions == null) {
      throw Codes.as(
          Codes.UNPROCESSABLE,
          ErrorCode.INVALID_REQUEST.because("partitions is required. Add it to the JSON body."));
    }
    return partitions.stream()
        .distinct()
        .map(each -> checked(each.topic(), each.partition()))
        .toList();
  }

  static TopicPartition checked(String topic, int partition) {
    return Requests.checked(
        Codes.UNPROCESSABLE,
        () ->
            new TopicPartition(
                Names.check("topic", topic),
                (int) Numbers.check("partition", partition, 0, Integer.MAX_VALUE)));
  }
}
