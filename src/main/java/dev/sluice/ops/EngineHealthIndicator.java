package dev.sluice.ops;

import dev.sluice.engine.Engine;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.stereotype.Component;

/**
 * The engine's part of readiness, with its faults as details. It has no part in liveness: a restart
 * does not mend a full or failing disk, and would end the reads that still work.
 */
@Component
final class EngineHealthIndicator implements HealthIndicator {
  private final Engine engine;

  EngineHealthIndicator(Engine engine) {
    this.engine = engine;
  }

  @Override
  public Health health() {
    Engine.Health health = engine.health();
    return (health.ready() ? Health.up() : Health.down()).withDetails(health.faults()).build();
  }
}
