package dev.sluice.ops;

import dev.sluice.engine.Consumers;
import dev.sluice.engine.Engine;
import dev.sluice.engine.EngineStats;
import dev.sluice.engine.Producers;
import dev.sluice.engine.Producers.Acks;
import dev.sluice.engine.Reads;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/**
 * An engine's metrics. Traffic is counted at the engine's contract, so every API that uses these
 * parts shares the counts.
 *
 * <p>Series that carry a topic's or a group's name are built for each scrape and registered
 * nowhere, so they end when their subject does.
 */
public final class EngineMetrics {
  private static final Duration[] BUCKETS =
      LongStream.of(
              100,
              250,
              500,
              1_000,
              2_500,
              5_000,
              10_000,
              25_000,
              50_000,
              100_000,
              250_000,
              500_000,
              1_000_000,
              2_500_000,
              10_000_000)
          .mapToObj(micros -> Duration.ofNanos(micros * 1000))
          .toArray(Duration[]::new);

  private final Engine engine;
  private final TopicTrafficCounters traffic;
  private final GaugeCollector surveys;
  private final Map<Acks, Timer> produceTimers = new EnumMap<>(Acks.class);

  /** Starts to measure. Each limit is how many names of its kind may have series of their own. */
  public EngineMetrics(
      Engine engine,
      MeterRegistry meters,
      PrometheusRegistry scrapes,
      int maxTopics,
      int maxGroups) {
    this.engine = engine;
    traffic = new TopicTrafficCounters(maxTopics);
    surveys = new GaugeCollector(new EngineGauges(engine, traffic, maxTopics, maxGroups).parts());
    for (Acks acks : Acks.values()) {
      produceTimers.put(
          acks,
          timer("sluice.produce", "From handing records to the engine until it accepts them")
              .tag("acks", labelOf(acks))
              .register(meters));
    }
    Timer syncs = timer("sluice.fsync", "A sync of the embedded engine's journal").register(meters);
    engine.stats().onSync(syncs::record);
    scrapes.register(this::scrape);
  }

  public Producers producers() {
    return new MeteredProducers(engine.producers(), traffic, produceTimers);
  }

  public Reads reads() {
    return new MeteredReads(engine.reads(), traffic);
  }

  public Consumers consumers() {
    return new MeteredConsumers(engine.consumers(), traffic);
  }

  private MetricSnapshots scrape() {
    var all = new ArrayList<MetricSnapshot>(surveys.collect()); // First, since it forgets topics.
    all.addAll(traffic.series());
    all.addAll(membership(engine.stats().consumerStats()));
    return new MetricSnapshots(all);
  }

  private static List<MetricSnapshot> membership(EngineStats.ConsumerStats now) {
    return List.of(
        Snapshots.gauge("consumers", "Consumers that this server holds", now.consumers()),
        Snapshots.counter("rebalances", "New generations of groups", now.rebalances()),
        Snapshots.counters(
            "evictions", "Consumers ended by the server", "reason", now.evictions()));
  }

  private static Timer.Builder timer(String name, String help) {
    return Timer.builder(name).description(help).serviceLevelObjectives(BUCKETS);
  }

  private static String labelOf(Acks acks) {
    return switch (acks) {
      case NONE -> "0";
      case LEADER -> "1";
      case ALL -> "all";
    };
  }
}
