package dev.sluice.api.http.v1.topics;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.sluice.engine.Page;
import dev.sluice.engine.Topic;
import dev.sluice.engine.Topics.PartitionState;
import dev.sluice.engine.Topics.TopicInfo;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Topics, sorted by name.
 *
 * @param next Present if more topics follow. Send it as {@code after} to get the next page.
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
record TopicList(List<TopicSummary> topics, @Nullable String next) {

  /** What a list has only on request. */
  enum Include {
    TOTALS
  }

  /**
   * A line in the list of topics. It has {@code totals} only if the request has {@code
   * include=totals}.
   */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  record TopicSummary(String name, int partitionCount, @Nullable TopicTotals totals) {
    static TopicSummary of(Topic topic, @Nullable TopicTotals totals) {
      return new TopicSummary(topic.name(), topic.partitionCount(), totals);
    }
  }

  /**
   * Sums over a topic's partitions. A sum is null if the number is unknown for any partition.
   *
   * @param logStartOffset How many offsets are no longer kept.
   * @param highWatermark How many offsets have been written.
   * @param sizeBytes The size of one copy on disk.
   */
  record TopicTotals(
      @Nullable Long logStartOffset, @Nullable Long highWatermark, @Nullable Long sizeBytes) {
    static TopicTotals of(List<PartitionState> partitions) {
      return new TopicTotals(
          sum(partitions, PartitionState::logStartOffset),
          sum(partitions, PartitionState::highWatermark),
          sum(partitions, PartitionState::sizeBytes));
    }

    private static @Nullable Long sum(
        List<PartitionState> partitions, Function<PartitionState, @Nullable Long> number) {
      long sum = 0;
      for (PartitionState partition : partitions) {
        Long part = number.apply(partition);
        if (part == null) {
          return null;
        }
        sum += part;
      }
      return sum;
    }
  }

  static TopicList of(Page<Topic> page) {
    return new TopicList(page.map(topic -> TopicSummary.of(topic, null)).items(), page.next());
  }

  static TopicList withTotals(Page<TopicInfo> page) {
    return new TopicList(
        page.map(each -> TopicSummary.of(each.topic(), TopicTotals.of(each.partitions()))).items(),
        page.next());
  }
}
