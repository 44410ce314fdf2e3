package dev.sluice.api.http.json;

import dev.sluice.engine.DataFormat;
import io.swagger.v3.oas.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** A header as it is written and read, for the OpenAPI document alone. */
@Schema(description = "A header of a record.")
public record RecordHeader(
    @Schema(description = "The header's name.", example = "trace") String key,
    @Schema(description = "The value, in its format. It may be null.", example = "a1")
        @Nullable Object value,
    @Schema(description = "The format of the value. The default is `text`.")
        @Nullable DataFormat format) {}
