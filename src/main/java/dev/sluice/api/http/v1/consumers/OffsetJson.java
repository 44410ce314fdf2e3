package dev.sluice.api.http.v1.consumers;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.sluice.api.http.request.FieldChecks;
import dev.sluice.api.http.request.WholeNumbers;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.TopicPartition;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An offset as requests and responses give it. */
@Schema(name = "PartitionOffset", description = "The next offset to read in a partition.")
@JsonInclude(JsonInclude.Include.NON_NULL)
public record OffsetJson(
    String topic,
    @Schema(minimum = "0") int partition,
    @Schema(description = "One more than that of the last record processed.", minimum = "0")
        long offset,
    @Schema(
            description = "A note that is stored with a committed offset.",
            maxLength = PartitionOffset.MAX_METADATA_LENGTH)
        @Nullable String metadata) {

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
    if (metadata != null && metadata.length() > PartitionOffset.MAX_METADATA_LENGTH) {
      throw FieldChecks.mustBe(
          path + ".metadata",
          "at most " + PartitionOffset.MAX_METADATA_LENGTH + " characters long",
          Integer.toString(metadata.length()));
    }
    return new PartitionOffset(
        new PartitionJson(topic, partition).checked(path),
        WholeNumbers.check(path + ".offset", offset, 0, Long.MAX_VALUE),
        metadata);
  }
}
