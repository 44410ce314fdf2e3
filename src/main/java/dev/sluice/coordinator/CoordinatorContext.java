package dev.sluice.coordinator;

import dev.sluice.engine.concurrent.WorkerPool;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/**
 * What an engine gives a coordinator.
 *
 * @param consumerIds never the same twice, and safe in a URL
 * @param clock milliseconds that never jump, as the time of day can
 * @param scheduler runs short tasks on time, and drops cancelled ones
 * @param readers run whatever reads a log
 */
public record CoordinatorContext(
    TopicCache<?> topics,
    CoordinatorWriter writer,
    CoordinatorCounters counters,
    Supplier<String> consumerIds,
    LongSupplier clock,
    ScheduledExecutorService scheduler,
    WorkerPool readers) {}
