package dev.sluice.ops;

import dev.sluice.engine.SluiceException;
import dev.sluice.engine.concurrent.WorkerPool;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Collects the gauges whose reading can block on a disk or a cluster, without letting a scrape wait
 * longer than a timeout. Each source is read on a thread of its own, and concurrent scrapes share
 * one reading. A slow source is served from its last reading. One that failed, or whose last
 * reading is too old, is left out, so that a chart shows a gap and no stale value.
 */
final class GaugeCollector {
  private static final Logger LOG = LoggerFactory.getLogger(GaugeCollector.class);

  /** Above the usual scrape intervals, so that a source that is always slow is still served. */
  static final Duration MAX_AGE = Duration.ofSeconds(90);

  private final List<GaugeSource> parts = new ArrayList<>();
  private final Duration timeout;
  private final LongSupplier nanos;

  GaugeCollector(
      Map<String, Supplier<List<MetricSnapshot>>> suppliers, Duration timeout, LongSupplier nanos) {
    suppliers.forEach((name, supplier) -> parts.add(new GaugeSource(name, supplier)));
    this.timeout = timeout;
    this.nanos = nanos;
  }

  List<MetricSnapshot> collect() {
    CompletableFuture.allOf(
            parts.stream().map(GaugeSource::refresh).toArray(CompletableFuture[]::new))
        .join();
    var all = new ArrayList<MetricSnapshot>();
    var served = new HashMap<String, Long>();
    for (GaugeSource part : parts) {
      GaugeReading reading = part.latest;
      served.put(part.name, 0L);
      if (reading != null && nanos.getAsLong() - reading.atNanos() < MAX_AGE.toNanos()) {
        all.addAll(reading.series());
        served.put(part.name, 1L);
      }
    }
    all.add(
        PrometheusSnapshots.gauges(
            "survey_up", "1 if the engine gave these gauges", "part", served));
    return all;
  }

  private record GaugeReading(List<MetricSnapshot> series, long atNanos) {}

  private final class GaugeSource {
    private final String name;
    private final Supplier<List<MetricSnapshot>> supplier;
    private CompletableFuture<?> running = CompletableFuture.completedFuture(true);
    private CompletableFuture<?> runningOrTimedOut = running;
    private volatile @Nullable GaugeReading latest;

    GaugeSource(String name, Supplier<List<MetricSnapshot>> supplier) {
      this.name = name;
      this.supplier = supplier;
    }

    /** The timeout runs from the start of a reading, so one that hangs delays no later scrape. */
    synchronized CompletableFuture<?> refresh() {
      if (running.isDone()) {
        ThreadFactory threads = WorkerPool.daemonThreads("metrics-" + name);
        running = CompletableFuture.runAsync(this::read, task -> threads.newThread(task).start());
        runningOrTimedOut =
            running.copy().completeOnTimeout(null, timeout.toNanos(), TimeUnit.NANOSECONDS);
      }
      return runningOrTimedOut;
    }

    private void read() {
      try {
        latest = new GaugeReading(supplier.get(), nanos.getAsLong());
      } catch (SluiceException refusal) {
        latest = null;
        LOG.debug("The metrics of the {} are left out: {}", name, refusal.detail());
      } catch (RuntimeException e) {
        latest = null;
        LOG.error("The metrics of the {} failed", name, e);
      }
    }
  }
}
