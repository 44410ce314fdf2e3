package dev.sluice.ops;

import dev.sluice.engine.Engine;
import dev.sluice.engine.EngineStats;
import dev.sluice.engine.EngineStats.TopicState;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;

/**
 * The gauges that are read from the engine at each scrape, in parts that can fail or hang
 * separately.
 */
record EngineGauges(Engine engine, TopicTrafficCounters traffic, int maxTopics, int maxGroups) {
  Map<String, Supplier<List<MetricSnapshot>>> parts() {
    return Map.of(
        "health", this::health, "topics", this::topics, "groups", this::groups, "disk", this::disk);
  }

  private List<MetricSnapshot> health() {
    Engine.Health health = engine.health();
    var faults = new HashMap<String, Long>();
    health.faults().keySet().forEach(kind -> faults.put(kind, 1L));
    return List.of(
        Snapshots.gauge("engine_ready", "1 if the engine can take traffic", health.ready() ? 1 : 0),
        Snapshots.gauges("engine_fault", "1 for each fault that readiness shows", "fault", faults));
  }

  private List<MetricSnapshot> topics() {
    // Taken first, or a topic made during the listing would be taken for deleted.
    var deleted = new HashSet<>(traffic.topics());
    List<TopicState> all = engine.stats().topics();
    all.forEach(topic -> deleted.remove(topic.name()));
    deleted.forEach(traffic::forget);

    var sizes = new HashMap<String, Long>();
    for (TopicState topic : all.stream().sorted(Comparator.comparing(TopicState::name)).toList()) {
      Long size = topic.sizeBytes();
      if (size != null) {
        sizes.merge(
            sizes.size() < maxTopics ? topic.name() : TopicTrafficCounters.OTHERS, size, Long::sum);
      }
    }
    return List.of(
        Snapshots.gauge("topics", "Topics", all.size()),
        Snapshots.gauge("partitions", "Partitions", sum(all, TopicState::partitions)),
        Snapshots.gauge(
            "under_replicated_partitions",
            "Partitions with a replica that is out of sync",
            sum(all, TopicState::underReplicated)),
        Snapshots.gauge(
            "offline_partitions", "Partitions with no leader", sum(all, TopicState::offline)),
        Snapshots.gauges("topic_size_bytes", "The size of a topic's logs", "topic", sizes));
  }

  private List<MetricSnapshot> groups() {
    EngineStats.GroupStates groups = engine.stats().groups(maxGroups);
    var members = new HashMap<String, Long>();
    var lags = new HashMap<String, Long>();
    for (EngineStats.GroupState group : groups.first()) {
      members.put(group.name(), (long) group.members());
      Long lag = group.lag();
      if (lag != null) {
        lags.put(group.name(), lag);
      }
    }
    return List.of(
        Snapshots.gauge("groups", "Consumer groups", groups.total()),
        Snapshots.gauge(
            "groups_without_lag",
            "Groups whose lag is unknown, or that are beyond sluice.metrics.max-groups",
            Math.max(0, groups.total() - lags.size())),
        Snapshots.gauges("group_members", "Consumers in a group", "group", members),
        Snapshots.gauges("group_lag_records", "Records after a group's commits", "group", lags));
  }

  private List<MetricSnapshot> disk() {
    EngineStats.DiskSpace space = engine.stats().space();
    return space == null
        ? List.of()
        : List.of(
            Snapshots.gauge("disk_size_bytes", "The size of the data's disk", space.totalBytes()),
            Snapshots.gauge("disk_free_bytes", "Free space on the data's disk", space.freeBytes()),
            Snapshots.gauge("disk_floor_bytes", "Produce stops below this", space.floorBytes()));
  }

  private static long sum(List<TopicState> topics, ToLongFunction<TopicState> count) {
    return topics.stream().mapToLong(count).sum();
  }
}
