package dev.sluice.api.http.v1.consumers;

import dev.sluice.engine.Consumers;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A partition that a consumer holds.
 *
 * @param position The next offset to read; null if there is none to go by.
 */
@Schema(name = "Position")
record PositionJson(String topic, int partition, @Nullable Long position) {

  static List<PositionJson> of(List<Consumers.Position> assignment) {
    return assignment.stream()
        .map(p -> new PositionJson(p.partition().topic(), p.partition().partition(), p.position()))
        .toList();
  }
}
