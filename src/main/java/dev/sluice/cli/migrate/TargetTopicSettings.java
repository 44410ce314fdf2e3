package dev.sluice.cli.migrate;

import dev.sluice.embedded.metadata.TopicRow;
import dev.sluice.engine.Limits;
import dev.sluice.engine.TopicConfig;
import dev.sluice.engine.TopicSetting;
import dev.sluice.kafka.topics.KafkaTopicMetadata;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** A topic's settings in the cluster: while it is copied, and from then on. */
final class TargetTopicSettings {
  private static final int MIN_SEGMENT_BYTES = 1 << 20;
  private static final String ANY_TIME = Long.toString(Long.MAX_VALUE);

  /** How far a timestamp may be from the broker's time. Before Kafka 3.6 one setting said that. */
  private static final List<String> TIME_LIMITS =
      List.of("message.timestamp.before.max.ms", "message.timestamp.after.max.ms");

  private static final List<String> OLD_TIME_LIMITS =
      List.of("message.timestamp.difference.max.ms");

  /** These decide what is kept, so they are set even where the topic had the default. */
  private static final List<TopicSetting> PINNED =
      List.of(
          TopicSetting.CLEANUP_POLICY,
          TopicSetting.DELETE_RETENTION_MS,
          TopicSetting.MAX_MESSAGE_BYTES,
          TopicSetting.MESSAGE_TIMESTAMP_TYPE,
          TopicSetting.RETENTION_BYTES,
          TopicSetting.RETENTION_MS);

  private TargetTopicSettings() {}

  /**
   * Settings under which Kafka accepts every record unchanged, and deletes none.
   *
   * @param known the names of the settings that the cluster's topics have
   */
  static Map<String, String> duringCopy(int largestRecord, Set<String> known) {
    int largestBatch = TargetWriter.largestBatch(largestRecord);
    var settings = new HashMap<String, String>();
    settings.put("cleanup.policy", "delete");
    settings.put("retention.ms", "-1");
    settings.put("retention.bytes", "-1");
    settings.put("segment.bytes", Integer.toString(Math.max(1 << 30, largestBatch)));
    settings.put("max.message.bytes", Integer.toString(largestBatch));
    settings.put("message.timestamp.type", "CreateTime");
    List<String> timeLimits = known.containsAll(TIME_LIMITS) ? TIME_LIMITS : OLD_TIME_LIMITS;
    timeLimits.stream().filter(known::contains).forEach(name -> settings.put(name, ANY_TIME));
    return settings;
  }

  /**
   * The retention limits that the copy would exceed, each raised so that Kafka keeps all records.
   * Kafka counts time from a record's timestamp alone, so the oldest record gets one more whole
   * period.
   */
  static Map<String, String> raised(
      TopicRow topic, Limits limits, SourceScan.TopicExtent extent, long now) {
    TopicConfig config = configOf(topic, limits);
    var raised = new TreeMap<String, String>();
    if (extent.oldestTimestamp() < KafkaTopicMetadata.retainedFrom(config, now)) {
      long longer = now - extent.oldestTimestamp() + config.number(TopicSetting.RETENTION_MS);
      raised.put(TopicSetting.RETENTION_MS.key(), Long.toString(longer));
    }
    long bytes = config.number(TopicSetting.RETENTION_BYTES);
    if (config.deletes() && bytes >= 0 && extent.partitionBytes() > bytes) {
      raised.put(TopicSetting.RETENTION_BYTES.key(), Long.toString(extent.partitionBytes()));
    }
    return raised;
  }

  /**
   * The topic's own settings, except {@code min.insync.replicas}, which depends on the cluster's
   * size.
   */
  static Map<String, String> afterCopy(TopicRow topic, Limits limits) {
    TopicConfig config = configOf(topic, limits);
    var settings = new HashMap<>(config.overrides());
    PINNED.forEach(setting -> settings.put(setting.key(), config.value(setting)));
    settings.remove(TopicSetting.MIN_INSYNC_REPLICAS.key());
    if (config.number(TopicSetting.SEGMENT_BYTES) < MIN_SEGMENT_BYTES) {
      settings.put(TopicSetting.SEGMENT_BYTES.key(), Integer.toString(MIN_SEGMENT_BYTES));
    }
    return settings;
  }

  private static TopicConfig configOf(TopicRow topic, Limits limits) {
    return TopicConfig.defaults(limits).with(topic.overrides(), List.of());
  }
}
