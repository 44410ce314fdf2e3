package dev.sluice.ops;

import dev.sluice.engine.Engine;
import dev.sluice.security.Authenticator;
import java.util.LinkedHashMap;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.stereotype.Component;

/**
 * The engine's part of readiness, with its faults as details. Liveness ignores it: a restart does
 * not mend a full or failing disk, and would end the reads that still work.
 */
@Component
final class EngineHealthIndicator implements HealthIndicator {
  /** A fault's description can name files, topics and brokers. */
  private static final String WITHHELD = "A key with the grant metrics:* gets the details.";

  private final Engine engine;
  private final Authenticator authenticator;

  EngineHealthIndicator(Engine engine, Authenticator authenticator) {
    this.engine = engine;
    this.authenticator = authenticator;
  }

  @Override
  public Health health() {
    Engine.Health health = engine.health();
    var faults = new LinkedHashMap<>(health.faults());
    if (!faults.isEmpty() && !authenticator.maySeeMetrics()) {
      faults.replaceAll((kind, description) -> WITHHELD);
    }
    return (health.ready() ? Health.up() : Health.down()).withDetails(faults).build();
  }
}
