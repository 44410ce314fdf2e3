package dev.sluice.api.http.v1.consumers;

import dev.sluice.engine.Consumers;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An entry of a consumer's {@code assignment}. */
@Schema(name = "Position", description = "A partition that a consumer holds.")
public record PositionJson(
    String topic,
    int partition,
    @Schema(description = "The next offset to read; null if there is none to go by.")
        @Nullable Long position) {

  public static List<PositionJson> of(List<Consumers.Position> assignment) {
    return assignment.stream()
        .map(p -> new PositionJson(p.partition().topic(), p.partition().partition(), p.position()))
        .toList();
  }
}
