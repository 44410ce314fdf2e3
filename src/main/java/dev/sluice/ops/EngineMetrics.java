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
 * Registers the engine's metrics. Traffic is counted by wrappers around the engine's interfaces, so
 * every API shares the counts.
 *
 * <p>Series that carry a topic's or a group's name are built anew for each scrape, and not
 * registered with Micrometer, so they disappear when the topic or group is deleted.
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
  private final GaugeCollector gauges;
  private final Map<Acks, Timer> produceTimers = new EnumMap<>(Acks.class);

  /**
   * Starts to measure. At most {@code maxTopics} topics and {@code maxGroups} groups get series of
   * their own.
   */
  public EngineMetrics(
      Engine engine,
      MeterRegistry meters,
      PrometheusRegistry scrapes,
      int maxTopics,
      int maxGroups) {
    this.engine = engine;
    traffic = new TopicTrafficCounters(maxTopics);
    gauges = new GaugeCollector(new EngineGauges(engine, traffic, maxTopics, maxGroups).parts());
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
    // The gauges come first, because reading them drops the counters of deleted topics.
    var all = new ArrayList<MetricSnapshot>(gauges.collect());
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
