package dev.sluice.api.http.v1.records;

import dev.sluice.api.http.json.RecordHeader;
import dev.sluice.engine.DataFormat;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The bodies of the produce routes, for the OpenAPI document alone: nothing is bound to them. */
final class ProduceSchemas {
  static final String REQUEST_EXAMPLE =
      """
      {"records": [
        {"key": "user-7", "value": {"total": 19.95}, "headers": [{"key": "trace", "value": "a1"}]},
        {"value": {"total": 5}, "partition": 0}
      ]}\
      """;

  static final String RAW_EXAMPLE = "Order 1043 has shipped";

  private static final String OF_A_READ = "Ignored, so that a read's response can be sent on.";
  private static final String OF_A_POLL = "Ignored, so that a poll's response can be sent on.";

  private ProduceSchemas() {}

  @Schema(description = "Records for one topic.")
  record ProduceRequest(
      @Schema(description = "At least one record, unless this is the response of a read or a poll.")
          List<NewRecord> records,
      @Schema(description = "The format of keys. The default is `text`.")
          @Nullable DataFormat keyFormat,
      @Schema(description = "The format of values. The default is `json`.")
          @Nullable DataFormat valueFormat,
      @Schema(description = OF_A_READ) @Nullable Long nextOffset,
      @Schema(description = OF_A_READ) @Nullable Long highWatermark,
      @Schema(description = OF_A_POLL + " It is neither acknowledged nor committed.")
          @Nullable String cursor,
      @Schema(description = OF_A_POLL) @Nullable Integer generation,
      @Schema(description = OF_A_POLL) @Nullable Boolean rewound,
      @Schema(description = OF_A_POLL) @Nullable List<Object> assignment,
      @Schema(description = OF_A_POLL) @Nullable List<Object> revoking,
      @Schema(description = OF_A_POLL) @Nullable List<Object> skipped,
      @Schema(description = OF_A_POLL) @Nullable List<Object> reset) {}

  @Schema(description = "A record to write.")
  record NewRecord(
      @Schema(description = "The key, in its format. Absent means null.") @Nullable Object key,
      @Schema(
              description =
                  "The value, in its format. Null is a tombstone. Required unless `tombstone` is"
                      + " true.")
          @Nullable Object value,
      @Schema(description = "True in place of `value`, for clients that cannot send null.")
          @Nullable Boolean tombstone,
      @Schema(description = "Overrides the choice by key.", minimum = "0")
          @Nullable Integer partition,
      @Schema(
              description =
                  "Epoch milliseconds, at most an hour ahead. The default is the time of arrival.",
              minimum = "0")
          @Nullable Long timestamp,
      @Schema(description = "They keep their order, and may repeat.")
          @Nullable List<RecordHeader> headers,
      @Schema(description = "Overrides the request's.") @Nullable DataFormat keyFormat,
      @Schema(description = "Overrides the request's.") @Nullable DataFormat valueFormat,
      @Schema(
              description =
                  "Where the record was read. If that is another topic, `partition` is ignored.")
          @Nullable String topic,
      @Schema(description = "Ignored, so that a record that was read can be sent on.")
          @Nullable Long offset) {}

  @Schema(description = "Where the records went.")
  record ProduceResult(
      @Schema(description = "One entry for each record, in the request's order.")
          List<RecordOffset> offsets,
      @Schema(description = "Whether this repeats an earlier answer, with nothing written again.")
          boolean duplicate) {}

  @Schema(description = "Where one record went.")
  record RecordOffset(
      @Schema(description = "The record's partition.", example = "0") int partition,
      @Schema(description = "The record's offset in it.", example = "42") long offset) {}
}
