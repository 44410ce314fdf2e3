package dev.sluice.http.groups;

import static dev.sluice.engine.ErrorCode.INVALID_REQUEST;

import dev.sluice.engine.Groups.Reset;
import dev.sluice.engine.Names;
import dev.sluice.engine.Place;
import dev.sluice.http.consumers.OffsetJson;
import dev.sluice.http.request.Fields;
import dev.sluice.http.request.Times;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import org.jspecify.annotations.Nullable;

@Schema(description = "Either `offsets`, or `topic` with one of `to` and `time`.")
record ResetOffsetsRequest(
    @Schema(description = "An offset for each partition to set.")
        @Nullable List<OffsetJson> offsets,
    @Schema(description = "The topic whose partitions are all set.") @Nullable String topic,
    @Schema(description = "The log start or the end.") @Nullable End to,
    @Schema(
            description = "Sets the first record at or after this RFC 3339 time, else the end.",
            format = "date-time")
        @Nullable String time,
    @Schema(description = "Only shows what would be stored. The default is false.")
        @Nullable Boolean dryRun) {

  enum End {
    EARLIEST,
    LATEST
  }

  Reset toReset() {
    Fields.notBoth("offsets", offsets, "topic", topic);
    Fields.notBoth("offsets", offsets, "to", to);
    Fields.notBoth("offsets", offsets, "time", time);
    Fields.notBoth("to", to, "time", time);
    if (Fields.isGiven(offsets)) {
      return new Reset.ToOffsets(OffsetJson.check(offsets));
    }
    if (topic == null) {
      throw INVALID_REQUEST
          .because("Say what to reset: send offsets (at least one), or topic with to or time.")
          .at("topic");
    }
    return new Reset.ToPlace(Names.check("topic", topic), place());
  }

  private Place place() {
    if (time != null) {
      return new Place.Time(Times.parse("time", time));
    }
    if (to == null) {
      throw INVALID_REQUEST.because("Say where to reset the topic: send to or time.").at("to");
    }
    return switch (to) {
      case EARLIEST -> new Place.Earliest();
      case LATEST -> new Place.Latest();
    };
  }
}
