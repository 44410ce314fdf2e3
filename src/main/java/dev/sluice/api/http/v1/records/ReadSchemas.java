package dev.sluice.api.http.v1.records;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.sluice.api.http.json.RecordHeader;
import dev.sluice.api.http.v1.consumers.PartitionJson;
import dev.sluice.api.http.v1.consumers.PositionJson;
import dev.sluice.engine.DataFormat;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The answers that carry records, for the OpenAPI document alone: none is written from these. */
final class ReadSchemas {
  static final String MAX_RECORDS = "The most records to return.";
  static final String MAX_BYTES =
      "The most bytes of keys, values and headers to return. It never holds back the first record.";
  static final String WAIT_MS = "How long to wait for a record if there is none.";

  static final String STREAM_EXAMPLE =
      """
      id: 5f0c2a9e41b7d366.0.2.0.1

      id: 5f0c2a9e41b7d366.0.3.0.1
      data: {"topic":"orders","partition":0,"offset":2,"timestamp":1767225600000,"key":null,"value":{"total":5}}

      """;

  private static final String KEY_FORMAT = "The format asked for keys, unless that is `text`.";
  private static final String VALUE_FORMAT = "The format asked for values, unless that is `json`.";

  private ReadSchemas() {}

  @Schema(description = "A record as it is read.")
  record StoredRecord(
      @Schema(description = "The record's topic.", example = "orders") String topic,
      @Schema(description = "The record's partition.", example = "0") int partition,
      @Schema(description = "The record's offset.", example = "42") long offset,
      @Schema(description = "Epoch milliseconds.", example = "1767225600000") long timestamp,
      @Schema(description = "The key, in its format, or null.", example = "user-7")
          @Nullable Object key,
      @Schema(
              description = "The value, in its format. Null is a tombstone.",
              example = "{\"total\": 19.95}")
          @Nullable Object value,
      @Schema(description = "Present if the record has any.") @Nullable List<RecordHeader> headers,
      @Schema(description = "Present if the key did not fit the format asked for.")
          @Nullable DataFormat keyFormat,
      @Schema(description = "Present if the value did not fit the format asked for.")
          @Nullable DataFormat valueFormat) {}

  @Schema(description = "Consecutive records of one partition.")
  record RecordPage(
      @Schema(description = KEY_FORMAT) @Nullable DataFormat keyFormat,
      @Schema(description = VALUE_FORMAT) @Nullable DataFormat valueFormat,
      @Schema(description = "In the order of their offsets.") List<StoredRecord> records,
      @Schema(description = "Where the next read starts.", example = "43") long nextOffset,
      @Schema(description = "The offset after the last record that can be read.", example = "43")
          long highWatermark) {}

  @Schema(
      description =
          "A delivery. `assignment`, `rewound`, `skipped` and `reset` are repeated until it is acknowledged.")
  @JsonInclude(JsonInclude.Include.NON_NULL)
  record PollResult(
      @Schema(description = KEY_FORMAT) @Nullable DataFormat keyFormat,
      @Schema(description = VALUE_FORMAT) @Nullable DataFormat valueFormat,
      @Schema(description = "Those of one partition are in the order of their offsets.")
          List<StoredRecord> records,
      @Schema(
              description =
                  "Names the positions after these records. Send it with the next poll or commit.")
          String cursor,
      @Schema(description = "Rises with each rebalance of the group.", example = "1")
          int generation,
      @Schema(description = "Whether delivery started again from the committed offsets.")
          boolean rewound,
      @Schema(description = "The consumer's partitions: at first, and after a change.")
          @Nullable List<PositionJson> assignment,
      @Schema(description = "Partitions that move away once their deliveries are committed.")
          @Nullable List<PartitionJson> revoking,
      @Schema(description = "Records that were removed before the consumer read them.")
          @Nullable List<SkippedRange> skipped,
      @Schema(description = "Commits beyond the end of the log, which `autoOffsetReset` replaced.")
          @Nullable List<ResetOffset> reset) {}

  @Schema(description = "A commit that lay beyond the end of the log.")
  record ResetOffset(
      @Schema(description = "The topic.", example = "orders") String topic,
      @Schema(description = "The partition.", example = "0") int partition,
      @Schema(description = "The offset that was committed.", example = "50") long from,
      @Schema(description = "The offset at which reading began instead.", example = "0") long to) {}

  @Schema(description = "Offsets that were removed before they were read.")
  record SkippedRange(
      @Schema(description = "The topic.", example = "orders") String topic,
      @Schema(description = "The partition.", example = "0") int partition,
      @Schema(description = "The first offset that was skipped.", example = "10") long from,
      @Schema(description = "The offset at which reading went on.", example = "42") long to) {}
}
