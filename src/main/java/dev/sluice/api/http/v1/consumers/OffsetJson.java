package dev.sluice.api.http.v1.consumers;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.sluice.api.http.request.FieldChecks;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.TopicPartition;
import io.swagger.v3.oas.annotations.media.Schema;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.Size;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The next offset to read in a partition.
 *
 * @param offset The offset of the last record that was processed, plus one.
 * @param metadata A note that is stored with a committed offset.
 */
@Schema(name = "PartitionOffset")
@JsonInclude(JsonInclude.Include.NON_NULL)
public record OffsetJson(
    String topic,
    @Min(0) int partition,
    @Min(0) long offset,
    @Size(max = PartitionOffset.MAX_METADATA_LENGTH) @Nullable String metadata) {

  public static List<OffsetJson> of(List<PartitionOffset> offsets) {
    return offsets.stream().map(OffsetJson::of).toList();
  }

  private static OffsetJson of(PartitionOffset offset) {
    TopicPartition at = offset.partition();
    return new OffsetJson(at.topic(), at.partition(), offset.offset(), offset.metadata());
  }

  /** Checks a request's {@code offsets}. */
  public static List<PartitionOffset> check(@Nullable List<OffsetJson> offsets) {
    return FieldChecks.distinct(
        "offsets", offsets, OffsetJson::checked, PartitionOffset::partition);
  }

  private PartitionOffset checked(String path) {
    return new PartitionOffset(new PartitionJson(topic, partition).checked(path), offset, metadata);
  }
}
