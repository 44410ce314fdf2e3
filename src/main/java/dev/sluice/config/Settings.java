package dev.sluice.config;

import dev.sluice.api.http.forward.PeerList;
import dev.sluice.engine.Limits;
import dev.sluice.engine.LocalReplica;
import dev.sluice.engine.Names;
import dev.sluice.kafka.client.ClientProperties;
import dev.sluice.kafka.client.KafkaOptions;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/**
 * Everything under {@code sluice}. Each record refuses a value that it cannot work with, so a
 * {@code Settings} that exists is valid. {@code config/application.yml} explains every setting.
 */
@ConfigurationProperties(prefix = Settings.PREFIX, ignoreUnknownFields = false)
public record Settings(
    @DefaultValue("embedded") EngineKind engine,
    @DefaultValue("./data") String dataDir,
    @DefaultValue KafkaSettings kafka,
    @DefaultValue ReplicaSettings replicas,
    @DefaultValue LimitSettings limits,
    @DefaultValue TopicCreationSettings topics,
    @DefaultValue ProduceSettings produce,
    @DefaultValue StorageSettings storage,
    @DefaultValue ConnectionSettings connections,
    @DefaultValue MetricsSettings metrics,
    @DefaultValue TracingSettings tracing,
    @DefaultValue RestV2Settings restV2,
    @DefaultValue SecuritySettings security) {

  static final String PREFIX = "sluice";

  /** A body or a record is held in one array, with room to spare for what frames it. */
  private static final DataSize MAX_IN_MEMORY = DataSize.ofGigabytes(1);

  private static final DataSize MAX_ON_DISK = DataSize.ofTerabytes(1024);
  private static final Duration MAX_INTERVAL = Duration.ofDays(1);

  public Settings {
    if (dataDir.isBlank()) {
      throw refusal("data-dir", "the path of a directory", "empty");
    }
    requirePath("data-dir", dataDir);
    if (engine == EngineKind.KAFKA && kafka.bootstrapServers().isEmpty()) {
      throw new BadSettingException(
          "sluice.engine is kafka, so sluice.kafka.bootstrap-servers must name a broker as host:port.");
    }
    if (engine == EngineKind.EMBEDDED && !replicas.peers().isEmpty()) {
      throw new BadSettingException(
          "sluice.replicas.peers needs sluice.engine=kafka. Embedded servers share nothing.");
    }
  }

  public Path dataDirectory() {
    return Path.of(dataDir).toAbsolutePath().normalize();
  }

  /** For a command, which is no replica. */
  public KafkaOptions kafkaOptions() {
    return kafkaOptions(LocalReplica.at(""));
  }

  KafkaOptions kafkaOptions(LocalReplica replica) {
    return new KafkaOptions(
        String.join(",", kafka.bootstrapServers()),
        kafka.namespace(),
        replica,
        ClientProperties.of(kafka.properties()),
        limits.toLimits(),
        produce.maxBlock(),
        produce.bufferSize().toBytes());
  }

  /** What keeps the records. */
  public enum EngineKind {
    EMBEDDED,
    KAFKA
  }

  /** {@code sluice.kafka}. */
  record KafkaSettings(
      @DefaultValue List<String> bootstrapServers,
      @DefaultValue("sluice") String namespace,
      @DefaultValue Map<String, String> properties) {
    KafkaSettings {
      for (String server : bootstrapServers) {
        if (!server.matches("([\\w.-]+|\\[[\\w:.%]+]):\\d{1,5}")) {
          throw refusal("kafka.bootstrap-servers", "a list of host:port", Names.quote(server));
        }
      }
      if (!namespace.matches("[A-Za-z0-9-]{1,64}")) {
        throw refusal("kafka.namespace", "1 to 64 letters, digits or '-'", Names.quote(namespace));
      }
      try {
        ClientProperties.of(properties);
      } catch (IllegalArgumentException e) {
        throw new BadSettingException(String.valueOf(e.getMessage()));
      }
    }

    /** The properties may hold secrets. */
    @Override
    public String toString() {
      return "Kafka" + List.of(bootstrapServers, namespace, properties.keySet());
    }
  }

  /** {@code sluice.replicas}. */
  record ReplicaSettings(@DefaultValue("") String advertisedUrl, @DefaultValue List<String> peers) {
    ReplicaSettings {
      try {
        PeerList.check(advertisedUrl, peers);
      } catch (IllegalArgumentException e) {
        throw new BadSettingException(String.valueOf(e.getMessage()));
      }
    }
  }

  /** {@code sluice.limits}: one setting for each component of {@link Limits}. */
  record LimitSettings(
      @DefaultValue("16MB") DataSize requestSize,
      @DefaultValue("1MB") DataSize recordSize,
      @DefaultValue("100000") int records,
      @DefaultValue("1000") int headers,
      @DefaultValue("500") int jsonDepth,
      @DefaultValue("10000") int topicPartitions,
      @DefaultValue("50000") int partitions,
      @DefaultValue("20000") int consumers,
      @DefaultValue("100000") int groups,
      @DefaultValue("20000") int producers,
      @DefaultValue("20000") int streams,
      @DefaultValue("60000") int waitMs,
      @DefaultValue("64MB") DataSize responseSize,
      @DefaultValue("20s") Duration engineTimeout) {

    LimitSettings {
      requireSize("limits.request-size", requestSize, 1, MAX_IN_MEMORY);
      requireSize("limits.record-size", recordSize, 1, MAX_IN_MEMORY);
      requireSize("limits.response-size", responseSize, 1, MAX_IN_MEMORY);
      requireAtLeast("limits.records", records, 1);
      requireAtLeast("limits.headers", headers, 0);
      requireAtLeast("limits.json-depth", jsonDepth, 1);
      requireAtLeast("limits.topic-partitions", topicPartitions, 1);
      requireAtLeast("limits.partitions", partitions, 1);
      requireAtLeast("limits.consumers", consumers, 0);
      requireAtLeast("limits.groups", groups, 0);
      requireAtLeast("limits.producers", producers, 0);
      requireAtLeast("limits.streams", streams, 0);
      requireAtLeast("limits.wait-ms", waitMs, 0);
      requireDuration("limits.engine-timeout", engineTimeout, 1);
    }

    Limits toLimits() {
      return new Limits(
          Math.toIntExact(requestSize.toBytes()),
          Math.toIntExact(recordSize.toBytes()),
          records,
          headers,
          jsonDepth,
          topicPartitions,
          partitions,
          consumers,
          groups,
          producers,
          streams,
          waitMs,
          Math.toIntExact(responseSize.toBytes()),
          engineTimeout);
    }
  }

  /** {@code sluice.connections}. */
  record ConnectionSettings(
      @DefaultValue("75s") Duration idleTimeout,
      @DefaultValue("30s") Duration stallTimeout,
      @DefaultValue("4KB") DataSize minRate) {
    ConnectionSettings {
      requireDuration("connections.idle-timeout", idleTimeout, 1);
      requireDuration("connections.stall-timeout", stallTimeout, 1);
      requireSize("connections.min-rate", minRate, 1, MAX_IN_MEMORY);
    }
  }

  /** {@code sluice.metrics}. */
  record MetricsSettings(
      @DefaultValue("true") boolean enabled,
      @DefaultValue("1000") int maxTopics,
      @DefaultValue("1000") int maxGroups) {
    MetricsSettings {
      requireAtLeast("metrics.max-topics", maxTopics, 1);
      requireAtLeast("metrics.max-groups", maxGroups, 1);
    }
  }

  /** {@code sluice.tracing}, which {@code ops} hands to Spring Boot. */
  record TracingSettings(
      @DefaultValue("") String endpoint, @DefaultValue("0.1") double sampleRate) {
    TracingSettings {
      if (!endpoint.matches("|https?://[\\w.:\\[\\]-]+/[\\w./~%-]+")) {
        // The value is not repeated: a URL may hold a password.
        throw new BadSettingException(
            "sluice.tracing.endpoint must be a URL with a path and no user or query, such as http://localhost:4318/v1/traces.");
      }
      if (!(sampleRate >= 0 && sampleRate <= 1)) {
        throw refusal("tracing.sample-rate", "from 0 to 1", Double.toString(sampleRate));
      }
    }
  }

  /** {@code sluice.topics}. */
  record TopicCreationSettings(@DefaultValue("false") boolean autoCreate) {}

  /** {@code sluice.produce}. */
  record ProduceSettings(
      @DefaultValue("5s") Duration maxBlock, @DefaultValue("32MB") DataSize bufferSize) {
    ProduceSettings {
      requireDuration("produce.max-block", maxBlock, 0);
      requireSize("produce.buffer-size", bufferSize, 1, MAX_IN_MEMORY);
    }
  }

  /** {@code sluice.storage}. */
  record StorageSettings(
      @DefaultValue("256MB") DataSize minFreeSpace,
      @DefaultValue("64MB") DataSize checkpointSize,
      @DefaultValue("30s") Duration checkpointInterval,
      @DefaultValue("5s") Duration cleanupInterval,
      @DefaultValue("") String backupDir) {

    StorageSettings {
      requireSize("storage.min-free-space", minFreeSpace, 0, MAX_ON_DISK);
      requireSize("storage.checkpoint-size", checkpointSize, 1, MAX_ON_DISK);
      requireDuration("storage.checkpoint-interval", checkpointInterval, 1);
      requireDuration("storage.cleanup-interval", cleanupInterval, 1);
      requirePath("storage.backup-dir", backupDir);
    }

    /** Null if backups are off. */
    @Nullable Path backupDirectory() {
      return backupDir.isBlank() ? null : Path.of(backupDir).toAbsolutePath().normalize();
    }
  }

  /** Left alone, either would become a directory of that very name. */
  private static void requirePath(String name, String path) {
    if (path.contains("${") || path.equals("~") || path.startsWith("~/")) {
      throw refusal(name, "a path with no ~ and no unset variable", Names.quote(path));
    }
  }

  private static void requireAtLeast(String name, int value, int min) {
    if (value < min) {
      throw refusal(name, "at least " + min, Integer.toString(value));
    }
  }

  private static void requireSize(String name, DataSize value, long minBytes, DataSize max) {
    if (value.toBytes() < minBytes || value.compareTo(max) > 0) {
      throw refusal(
          name, "from " + minBytes + "B to " + max.toGigabytes() + "GB", value.toString());
    }
  }

  static void requireDuration(String name, Duration value, long minMs) {
    if (value.compareTo(Duration.ofMillis(minMs)) < 0 || value.compareTo(MAX_INTERVAL) > 0) {
      throw refusal(name, "from " + minMs + "ms to 24h", value.toSeconds() + "s");
    }
  }

  static BadSettingException refusal(String name, String expected, String actual) {
    return new BadSettingException(
        PREFIX + "." + name + " must be " + expected + ", not " + actual + ".");
  }
}
