package dev.sluice.ops;

import dev.sluice.engine.SluiceException;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a scrape from waiting on a disk or a cluster. Each part is asked on a thread of its own,
 * once at a time however many scrapes there are. A slow part is served from its last answer, and
 * one that has failed, or has been silent for too long, is left out: a gap, not an old value.
 */
final class GaugeCollector {
  private static final Logger LOG = LoggerFactory.getLogger(GaugeCollector.class);
  private static final Duration TIMEOUT = Duration.ofSeconds(2);

  /** Above the usual scrape intervals, so that a part that is always slow is still served. */
  static final Duration MAX_AGE = Duration.ofSeconds(90);

  private final List<GaugeSource> parts = new ArrayList<>();
  private final Duration timeout;
  private final LongSupplier nanos;

  GaugeCollector(Map<String, Supplier<List<MetricSnapshot>>> questions) {
    this(questions, TIMEOUT, System::nanoTime);
  }

  GaugeCollector(
      Map<String, Supplier<List<MetricSnapshot>>> questions,
      Duration patience,
      LongSupplier nanos) {
    questions.forEach((name, question) -> parts.add(new GaugeSource(name, question)));
    this.timeout = patience;
    this.nanos = nanos;
  }

  List<MetricSnapshot> collect() {
    CompletableFuture.allOf(parts.stream().map(GaugeSource::ask).toArray(CompletableFuture[]::new))
        .join();
    var all = new ArrayList<MetricSnapshot>();
    var served = new HashMap<String, Long>();
    for (GaugeSource part : parts) {
      GaugeReading answer = part.latest;
      served.put(part.name, 0L);
      if (answer != null && nanos.getAsLong() - answer.atNanos() < MAX_AGE.toNanos()) {
        all.addAll(answer.series());
        served.put(part.name, 1L);
      }
    }
    all.add(Snapshots.gauges("survey_up", "1 if the engine gave these gauges", "part", served));
    return all;
  }

  private record GaugeReading(List<MetricSnapshot> series, long atNanos) {}

  private final class GaugeSource {
    private final String name;
    private final Supplier<List<MetricSnapshot>> question;
    private CompletableFuture<?> asked = CompletableFuture.completedFuture(true);
    private CompletableFuture<?> awaited = asked;
    private volatile @Nullable GaugeReading latest;

    GaugeSource(String name, Supplier<List<MetricSnapshot>> question) {
      this.name = name;
      this.question = question;
    }

    /** The wait counts from the question, so a part that hangs holds up no later scrape. */
    synchronized CompletableFuture<?> ask() {
      if (asked.isDone()) {
        asked = CompletableFuture.runAsync(this::answer, this::startThread);
        awaited = asked.copy().completeOnTimeout(null, timeout.toNanos(), TimeUnit.NANOSECONDS);
      }
      return awaited;
    }

    private void answer() {
      try {
        latest = new GaugeReading(question.get(), nanos.getAsLong());
      } catch (SluiceException refusal) {
        latest = null;
        LOG.debug("The metrics of the {} are left out: {}", name, refusal.detail());
      } catch (RuntimeException e) {
        latest = null;
        LOG.error("The metrics of the {} failed", name, e);
      }
    }

    private void startThread(Runnable task) {
      var thread = new Thread(task, "sluice-metrics-" + name);
      thread.setDaemon(true);
      thread.start();
    }
  }
}
