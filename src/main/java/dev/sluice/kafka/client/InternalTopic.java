package dev.sluice.kafka.client;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The compacted topics that hold Sluice's own state, and how each is created. */
public enum InternalTopic {
  GROUPS(16, 16),
  DIRECTORY(1, 16),
  PRODUCERS(1, 4),
  DEFINITIONS(1, 4),
  MIGRATION(1, 16);

  private final int partitions;
  private final int segmentMebibytes;

  InternalTopic(int partitions, int segmentMebibytes) {
    this.partitions = partitions;
    this.segmentMebibytes = segmentMebibytes;
  }

  int partitions() {
    return partitions;
  }

  /** The suffix of the topic's name. */
  String purpose() {
    return name().toLowerCase(Locale.ROOT);
  }

  /**
   * The settings to try in turn, since a cluster's policy may limit the sizes. Small segments are
   * best, as only closed ones are compacted and a new owner reads all that is left. The second
   * choice is the nearest that Confluent Cloud allows, and the last has the cluster's own sizes.
   */
  List<Map<String, String>> settings() {
    return List.of(withSizes(segmentMebibytes, 16), withSizes(50, 8), required());
  }

  private Map<String, String> withSizes(int segmentMebibytes, int messageMebibytes) {
    var settings = new HashMap<>(required());
    settings.put("segment.bytes", Integer.toString(segmentMebibytes << 20));
    settings.put("max.message.bytes", Integer.toString(messageMebibytes << 20));
    return settings;
  }

  /**
   * The topics of producers and definitions have a compaction lag that is longer than a read.
   * Otherwise a row could be compacted away in favour of one beyond the offset at which the read
   * stops. Their tombstones stay for a day, so that no replica misses one.
   */
  private Map<String, String> required() {
    return this == PRODUCERS || this == DEFINITIONS
        ? Map.of(
            "cleanup.policy", "compact",
            "min.compaction.lag.ms", "30000",
            "delete.retention.ms", "86400000")
        : Map.of("cleanup.policy", "compact");
  }
}
