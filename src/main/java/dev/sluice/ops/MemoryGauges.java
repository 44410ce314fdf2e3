package dev.sluice.ops;

import dev.sluice.memory.MemoryPool;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import org.springframework.stereotype.Component;

/** The size of the memory pool, and how much of it is in use. */
@Component
record MemoryGauges(MemoryPool pool) implements MeterBinder {
  @Override
  public void bindTo(MeterRegistry meters) {
    Gauge.builder("sluice.memory.pool.bytes", pool::poolBytes)
        .description("The heap that connections and requests share")
        .register(meters);
    Gauge.builder("sluice.memory.used.bytes", pool::usedBytes)
        .description("What they have borrowed of it")
        .register(meters);
  }
}
