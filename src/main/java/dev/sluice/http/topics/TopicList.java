package dev.sluice.http.topics;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.sluice.engine.Page;
import dev.sluice.engine.Topic;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import org.jspecify.annotations.Nullable;

@Schema(description = "Topics, sorted by name.")
@JsonInclude(JsonInclude.Include.NON_NULL)
record TopicList(
    List<TopicSummary> topics,
    @Schema(description = "Present when more follow: send it as `after`.") @Nullable String next) {

  @Schema(description = "A line in the list of topics.")
  record TopicSummary(String name, int partitionCount) {}

  static TopicList of(Page<Topic> page) {
    return new TopicList(
        page.items().stream()
            .map(topic -> new TopicSummary(topic.name(), topic.partitionCount()))
            .toList(),
        page.next());
  }
}
