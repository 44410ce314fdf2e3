package dev.sluice.ops;

import dev.sluice.memory.MemoryPool;
import dev.sluice.memory.StateMemory;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import org.springframework.stereotype.Component;

/** The size of the memory pool, and how much of it is in use. */
@Component
record MemoryGauges(MemoryPool pool, StateMemory state) implements MeterBinder {
  @Override
  public void bindTo(MeterRegistry meters) {
    Gauge.builder("sluice.memory.pool.bytes", pool::poolBytes)
        .description("The heap that stored state, connections and requests share")
        .register(meters);
    Gauge.builder("sluice.memory.used.bytes", pool::usedBytes)
        .description("What they have borrowed of it")
        .register(meters);
    Gauge.builder("sluice.memory.state.bytes", state::usedBytes)
        .description(
            "The part of that which topics, segments, groups, consumers and producers hold")
        .register(meters);
    Gauge.builder("sluice.memory.state.limit.bytes", state::limitBytes)
        .description("The most that they may hold")
        .register(meters);
  }
}
