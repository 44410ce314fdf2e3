package dev.sluice.api.http.v1.records;

import dev.sluice.api.http.v1.records.ProduceSchemas.NewRecord;
import dev.sluice.api.http.v1.records.ProduceSchemas.RecordOffset;
import dev.sluice.engine.DataFormat;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The bodies of a transaction, for the OpenAPI document alone: nothing is bound to them. */
final class TransactionSchemas {
  static final String REQUEST_EXAMPLE =
      """
      {"writes": [{"topic": "orders", "records": [
        {"key": "user-7", "value": {"total": -5}},
        {"key": "user-8", "value": {"total": 5}}
      ]}]}""";

  private TransactionSchemas() {}

  @Schema(description = "Records and a commit that take effect together or not at all.")
  record TransactionRequest(
      @Schema(description = "May be empty, and may name a topic more than once.")
          List<TopicWrite> writes,
      @Nullable TransactionCommit commit) {}

  @Schema(description = "A transaction's records for one topic.")
  record TopicWrite(
      @Schema(description = "The topic's name.") String topic,
      @Schema(description = "May be empty.") List<NewRecord> records,
      @Schema(description = "The format of keys. The default is `text`.")
          @Nullable DataFormat keyFormat,
      @Schema(description = "The format of values. The default is `json`.")
          @Nullable DataFormat valueFormat) {}

  @Schema(description = "The poll whose records the writes were made from.")
  record TransactionCommit(
      @Schema(description = "The `id` of a consumer that has a group and does not auto-commit.")
          String consumer,
      @Schema(description = "Its newest cursor.") String cursor) {}

  @Schema(description = "What a transaction did.")
  record TransactionResult(
      @Schema(description = "One entry for each write, in the request's order.")
          List<TopicWriteResult> writes,
      @Schema(description = "The offsets that the commit stored.") List<CommittedOffset> committed,
      @Schema(description = "Whether this repeats an earlier answer, with nothing written again.")
          boolean duplicate) {}

  @Schema(description = "Where the records of one write went.")
  record TopicWriteResult(
      @Schema(description = "The topic's name.") String topic,
      @Schema(description = "One entry for each record, in the write's order.")
          List<RecordOffset> offsets) {}

  @Schema(description = "The next offset that the group reads in a partition.")
  record CommittedOffset(String topic, int partition, long offset) {}
}
