package dev.sluice.config;

import dev.sluice.api.http.forward.PeerList;
import dev.sluice.api.http.restproxy.RestProxyOptions;
import dev.sluice.api.http.tomcat.ConnectionOptions;
import dev.sluice.embedded.EmbeddedEngine;
import dev.sluice.embedded.platform.EmbeddedOptions;
import dev.sluice.engine.Backups;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.Engine;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Groups;
import dev.sluice.engine.Limits;
import dev.sluice.engine.LocalReplica;
import dev.sluice.engine.Producers;
import dev.sluice.engine.Reads;
import dev.sluice.engine.Topics;
import dev.sluice.ingest.ProduceOptions;
import dev.sluice.kafka.KafkaEngine;
import dev.sluice.memory.MemoryPool;
import dev.sluice.memory.StateMemory;
import dev.sluice.ops.EngineMetrics;
import io.micrometer.core.instrument.MeterRegistry;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.nio.file.Path;
import java.util.Optional;
import org.springframework.boot.micrometer.metrics.autoconfigure.export.ConditionalOnEnabledMetricsExport;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/**
 * Opens the engine, and hands each package the part of it and of the settings that it needs.
 *
 * <p>Spring stops the web server before it destroys any bean, so the engine closes after the last
 * request. Its parts are not closed on their own: their order is the engine's business.
 */
@Configuration(proxyBeanMethods = false)
final class EngineConfiguration {
  @Bean
  Limits limits(Settings settings) {
    return settings.limits().toLimits();
  }

  @Bean
  MemoryPool memoryPool() {
    return new MemoryPool();
  }

  @Bean
  StateMemory stateMemory(MemoryPool pool) {
    return new StateMemory(pool);
  }

  @Bean
  ProduceOptions produceOptions(Settings settings) {
    return new ProduceOptions(settings.topics().autoCreate(), settings.produce().maxBlock());
  }

  @Bean
  ConnectionOptions connectionOptions(Settings settings) {
    Settings.ConnectionSettings connections = settings.connections();
    return new ConnectionOptions(
        connections.idleTimeout(), connections.stallTimeout(), connections.minRate().toBytes());
  }

  @Bean
  RestProxyOptions restV2Options(Settings settings) {
    return settings.restV2().toOptions();
  }

  @Bean
  PeerList peers(Settings settings, DefaultAdvertisedUrl ownUrl) {
    String advertised = settings.replicas().advertisedUrl();
    return new PeerList(
        advertised.isEmpty() ? ownUrl : () -> advertised,
        settings.replicas().peers(),
        settings.kafka().namespace() + settings.kafka().bootstrapServers());
  }

  @Bean(destroyMethod = "close")
  Engine engine(Settings settings, LocalReplica replica, Limits limits, StateMemory memory) {
    return switch (settings.engine()) {
      case EMBEDDED ->
          EmbeddedEngine.open(
              new EmbeddedOptions(
                  settings.dataDirectory(),
                  limits,
                  settings.produce().maxBlock(),
                  settings.produce().bufferSize().toBytes(),
                  settings.storage().minFreeSpace().toBytes(),
                  settings.storage().checkpointSize().toBytes(),
                  settings.storage().checkpointInterval(),
                  settings.storage().cleanupInterval(),
                  memory));
      case KAFKA -> KafkaEngine.open(settings.kafkaOptions(replica).chargedTo(memory));
    };
  }

  @Bean
  @ConditionalOnEnabledMetricsExport("prometheus")
  EngineMetrics metrics(
      Engine engine, Settings settings, MeterRegistry meters, PrometheusRegistry scrapes) {
    Settings.MetricsSettings limits = settings.metrics();
    return new EngineMetrics(engine, meters, scrapes, limits.maxTopics(), limits.maxGroups());
  }

  @Bean(destroyMethod = "")
  Topics topics(Engine engine) {
    return engine.topics();
  }

  @Bean(destroyMethod = "")
  Producers producers(Engine engine, Optional<EngineMetrics> metrics) {
    return metrics.map(EngineMetrics::producers).orElseGet(engine::producers);
  }

  @Bean(destroyMethod = "")
  Reads reads(Engine engine, Optional<EngineMetrics> metrics) {
    return metrics.map(EngineMetrics::reads).orElseGet(engine::reads);
  }

  @Bean(destroyMethod = "")
  Consumers consumers(Engine engine, Optional<EngineMetrics> metrics) {
    return metrics.map(EngineMetrics::consumers).orElseGet(engine::consumers);
  }

  @Bean
  Backups backups(Engine engine, Settings settings) {
    Path directory = settings.storage().backupDirectory();
    if (directory != null) {
      return engine.backups(directory);
    }
    if (settings.engine() == Settings.EngineKind.KAFKA) {
      return KafkaEngine.NO_BACKUPS;
    }
    return name -> {
      throw ErrorCode.BACKUPS_DISABLED.because(
          "This server has nowhere to put a backup. Start it with sluice.storage.backup-dir set to a directory.");
    };
  }

  @Bean(destroyMethod = "")
  Groups groups(Engine engine) {
    return engine.groups();
  }
}
