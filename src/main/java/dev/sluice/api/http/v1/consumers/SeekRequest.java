package dev.sluice.api.http.v1.consumers;

import static dev.sluice.engine.ErrorCode.INVALID_REQUEST;

import dev.sluice.api.http.request.FieldChecks;
import dev.sluice.api.http.request.Rfc3339Times;
import dev.sluice.engine.Consumers.Seek;
import dev.sluice.engine.OffsetQuery;
import dev.sluice.engine.TopicPartition;
import io.swagger.v3.oas.annotations.media.Schema;
import jakarta.validation.Valid;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where to move. Send exactly one of {@code offsets}, {@code to} and {@code time}.
 *
 * @param offsets An offset for each partition to move.
 * @param to Moves to the oldest record that is kept, to the partition's end, or to the group's
 *     committed offset.
 * @param time Moves to the first record at or after this RFC 3339 time, or to the end if there is
 *     none.
 * @param partitions With {@code to} or {@code time}: the partitions to move. The default is all.
 * @param cursor The last cursor received. Unless it acknowledges the last batch, that is delivered
 *     again in the partitions that do not move.
 */
record SeekRequest(
    @Nullable List<@Valid OffsetJson> offsets,
    @Nullable SeekTarget to,
    @Schema(format = "date-time") @Nullable String time,
    @Nullable List<@Valid PartitionJson> partitions,
    @Nullable String cursor) {

  enum SeekTarget {
    EARLIEST,
    LATEST,
    COMMITTED
  }

  Seek toSeek() {
    FieldChecks.notBoth("offsets", offsets, "to", to);
    FieldChecks.notBoth("offsets", offsets, "time", time);
    FieldChecks.notBoth("offsets", offsets, "partitions", partitions);
    FieldChecks.notBoth("to", to, "time", time);
    if (FieldChecks.isGiven(offsets)) {
      return new Seek.ToOffsets(OffsetJson.check(offsets));
    }
    List<TopicPartition> moved = PartitionJson.check(partitions);
    if (time != null) {
      return new Seek.ToSpec(new OffsetQuery.AtTime(Rfc3339Times.parse("time", time)), moved);
    }
    if (to == null) {
      throw INVALID_REQUEST.because("Say where to seek: send offsets (at least one), to or time.");
    }
    return switch (to) {
      case EARLIEST -> new Seek.ToSpec(new OffsetQuery.Earliest(), moved);
      case LATEST -> new Seek.ToSpec(new OffsetQuery.Latest(), moved);
      case COMMITTED -> new Seek.ToCommitted(moved);
    };
  }
}
