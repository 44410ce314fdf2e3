package dev.sluice.kafka.groups;

import dev.sluice.engine.Groups;
import dev.sluice.engine.TopicPartition;
import dev.sluice.engine.Vitals.GroupState;
import dev.sluice.engine.Vitals.GroupStates;
import dev.sluice.kafka.KafkaLogs;
import dev.sluice.kafka.KafkaLogs.Bounds;
import dev.sluice.kafka.client.Failures;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.jspecify.annotations.Nullable;

/**
 * The lag of every group, whichever replica owns it. A group whose consumers and owner have all
 * died is the one whose lag matters most. So the offsets of a group that is not in memory here come
 * from Kafka's copy, which needs no claim on its shard.
 */
final class Lags {
  /** For each of two rounds of questions. What is not answered by then is unknown. */
  private static final Duration PATIENCE = Duration.ofSeconds(3);

  private final Shards shards;
  private final Shard.Surroundings around;
  private final KafkaLogs logs;

  Lags(Shards shards, Shard.Surroundings around, KafkaLogs logs) {
    this.shards = shards;
    this.around = around;
    this.logs = logs;
  }

  GroupStates survey(int limit) {
    around.directory().catchUp();
    Collection<Groups.Summary> all = around.directory().groupsAfter(null);
    List<Groups.Summary> first = all.stream().limit(limit).toList();
    Map<String, Map<TopicPartition, Long>> offsets = offsetsOf(first);
    var partitions = new HashSet<TopicPartition>();
    offsets.values().forEach(ofGroup -> partitions.addAll(ofGroup.keySet()));
    Map<TopicPartition, Bounds> bounds = answered(logs.askBounds(partitions));
    return new GroupStates(
        all.size(),
        first.stream()
            .map(g -> new GroupState(g.name(), g.memberCount(), lag(offsets.get(g.name()), bounds)))
            .toList());
  }

  private Map<String, Map<TopicPartition, Long>> offsetsOf(List<Groups.Summary> groups) {
    var offsets = new HashMap<String, Map<TopicPartition, Long>>();
    var elsewhere = new HashMap<String, ListConsumerGroupOffsetsSpec>();
    List<Shard> owned = shards.owned().toList();
    for (Groups.Summary group : groups) {
      owned.stream()
          .filter(shard -> shard.coordinator.hasGroup(group.name()))
          .flatMap(shard -> shard.coordinator.glanceAt(group.name()).stream())
          .findAny()
          .ifPresentOrElse(
              here -> offsets.put(group.name(), offsetsIn(here)),
              () -> elsewhere.put(group.name(), new ListConsumerGroupOffsetsSpec()));
    }
    if (!elsewhere.isEmpty()) {
      var copies = around.cluster().clients().admin("metrics").listConsumerGroupOffsets(elsewhere);
      var asked = new HashMap<String, CompletableFuture<Map<TopicPartition, Long>>>();
      for (String group : elsewhere.keySet()) {
        var copy = Failures.stage(copies.partitionsToOffsetAndMetadata(group));
        asked.put(group, copy.thenApply(Lags::offsetsIn));
      }
      offsets.putAll(answered(asked));
    }
    return offsets;
  }

  private static Map<TopicPartition, Long> offsetsIn(Groups.Description group) {
    var offsets = new HashMap<TopicPartition, Long>();
    for (Groups.Progress progress : group.offsets()) {
      Long committed = progress.committed();
      offsets.put(progress.partition(), committed == null ? 0 : committed);
    }
    return offsets;
  }

  private static Map<TopicPartition, Long> offsetsIn(
      Map<org.apache.kafka.common.TopicPartition, OffsetAndMetadata> copy) {
    var offsets = new HashMap<TopicPartition, Long>();
    copy.forEach(
        (at, offset) -> {
          if (offset != null) {
            offsets.put(new TopicPartition(at.topic(), at.partition()), offset.offset());
          }
        });
    return offsets;
  }

  private static @Nullable Long lag(
      @Nullable Map<TopicPartition, Long> offsets, Map<TopicPartition, Bounds> bounds) {
    if (offsets == null) {
      return null;
    }
    long lag = 0;
    for (var offset : offsets.entrySet()) {
      Bounds log = bounds.get(offset.getKey());
      if (log == null) {
        return null;
      }
      lag += Math.max(0, log.end() - Math.max(log.start(), offset.getValue()));
    }
    return lag;
  }

  private static <K, V> Map<K, V> answered(Map<K, CompletableFuture<V>> asked) {
    Failures.isDoneWithin(
        CompletableFuture.allOf(asked.values().toArray(CompletableFuture[]::new)), PATIENCE);
    var answers = new HashMap<K, V>();
    asked.forEach(
        (key, answer) -> {
          if (answer.isDone() && !answer.isCompletedExceptionally()) {
            answers.put(key, answer.join());
          }
        });
    return answers;
  }
}
