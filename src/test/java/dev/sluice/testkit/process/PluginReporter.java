package dev.sluice.testkit.process;

import java.util.List;
import java.util.Map;
import org.apache.kafka.common.metrics.KafkaMetric;
import org.apache.kafka.common.metrics.MetricsReporter;

/**
 * A plug-in for Kafka's clients that is not in Sluice's jar. It names each client that loads it.
 */
public final class PluginReporter implements MetricsReporter {
  @Override
  public void configure(Map<String, ?> settings) {
    System.out.println("The plug-in is loaded by " + settings.get("client.id"));
  }

  @Override
  public void init(List<KafkaMetric> metrics) {}

  @Override
  public void metricChange(KafkaMetric metric) {}

  @Override
  public void metricRemoval(KafkaMetric metric) {}

  @Override
  public void close() {}
}
