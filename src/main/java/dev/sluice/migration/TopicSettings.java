package dev.sluice.migration;

import dev.sluice.engine.Limits;
import dev.sluice.engine.TopicConfig;
import dev.sluice.engine.TopicSetting;
import dev.sluice.store.TopicRow;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A topic's settings in the cluster: while it is copied, and from then on. */
final class TopicSettings {
  private static final int MIN_SEGMENT_BYTES = 1 << 20;
  private static final String ANY_TIME = Long.toString(Long.MAX_VALUE);

  /** These decide what is kept, so they are set even where the topic had the default. */
  private static final List<TopicSetting> PINNED =
      List.of(
          TopicSetting.CLEANUP_POLICY,
          TopicSetting.DELETE_RETENTION_MS,
          TopicSetting.MAX_MESSAGE_BYTES,
          TopicSetting.MESSAGE_TIMESTAMP_TYPE,
          TopicSetting.RETENTION_BYTES,
          TopicSetting.RETENTION_MS);

  private TopicSettings() {}

  /** Under these Kafka takes every record as it is, and removes none. */
  static Map<String, String> duringCopy(int largestRecord) {
    return Map.of(
        "cleanup.policy",
        "delete",
        "retention.ms",
        "-1",
        "retention.bytes",
        "-1",
        "segment.bytes",
        Integer.toString(Math.max(1 << 30, Output.largestBatch(largestRecord))),
        "max.message.bytes",
        Integer.toString(Output.largestBatch(largestRecord)),
        "message.timestamp.type",
        "CreateTime",
        "message.timestamp.before.max.ms",
        ANY_TIME,
        "message.timestamp.after.max.ms",
        ANY_TIME);
  }

  /** The topic's own, but for the in-sync minimum, which follows the cluster's size. */
  static Map<String, String> afterCopy(TopicRow topic, Limits limits) {
    TopicConfig config = TopicConfig.defaults(limits).with(topic.overrides(), List.of());
    var settings = new HashMap<>(config.overrides());
    PINNED.forEach(setting -> settings.put(setting.key(), config.value(setting)));
    settings.remove(TopicSetting.MIN_INSYNC_REPLICAS.key());
    if (config.number(TopicSetting.SEGMENT_BYTES) < MIN_SEGMENT_BYTES) {
      settings.put(TopicSetting.SEGMENT_BYTES.key(), Integer.toString(MIN_SEGMENT_BYTES));
    }
    return settings;
  }
}
