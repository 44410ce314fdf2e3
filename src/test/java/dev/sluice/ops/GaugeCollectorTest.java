package dev.sluice.ops;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.engine.Refusals;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class GaugeCollectorTest {
  private final Semaphore answers = new Semaphore(1);
  private final AtomicInteger questions = new AtomicInteger();
  private final AtomicLong nanos = new AtomicLong();
  private volatile boolean refusing;
  private final GaugeCollector surveys =
      new GaugeCollector(
          Map.of("slow", this::slow, "quick", this::quick), Duration.ofMillis(20), nanos::get);

  @AfterEach
  void letGo() {
    answers.release();
  }

  @Test
  void aPartThatHangsIsAskedOnceAndServedFromItsLastAnswerUntilThatIsOld() {
    await().until(() -> names().contains("sluice_slow") && questions.get() == 2);
    assertThat(names()).contains("sluice_slow");

    nanos.addAndGet(GaugeCollector.MAX_AGE.toNanos());

    await().until(() -> names().contains("sluice_quick"));
    assertThat(names()).doesNotContain("sluice_slow");
    assertThat(questions).hasValue(2);
  }

  @Test
  void aPartThatIsRefusedLeavesAGap() {
    await().until(() -> names().contains("sluice_quick"));

    refusing = true;

    await().until(() -> !names().contains("sluice_quick"));
  }

  private List<String> names() {
    return surveys.collect().stream().map(metric -> metric.getMetadata().getName()).toList();
  }

  private List<MetricSnapshot> slow() {
    questions.incrementAndGet();
    answers.acquireUninterruptibly();
    return List.of(PrometheusSnapshots.gauge("slow", "Slow", 1));
  }

  private List<MetricSnapshot> quick() {
    if (refusing) {
      throw Refusals.shuttingDown();
    }
    return List.of(PrometheusSnapshots.gauge("quick", "Quick", 1));
  }
}
