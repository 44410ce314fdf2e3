package dev.sluice.kafka.groups;

import static java.util.stream.Collectors.collectingAndThen;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.sluice.coordinator.rows.OffsetRow;
import dev.sluice.kafka.client.CompactedTopicReader;
import dev.sluice.kafka.client.KafkaCluster;
import dev.sluice.kafka.client.KafkaFailures;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes Kafka's copy of the groups' offsets again, since Kafka drops an offset that nobody has
 * committed for {@code offsets.retention.minutes}.
 *
 * <p>A quiet group's shard may have no live owner, so every replica does this for every shard, from
 * the stored rows and without a claim. An offset that differs in Kafka is left alone: a native
 * consumer has moved it, or the owner is about to. A commit, reset or deletion that overlaps a
 * renewal could be undone by it, so the rows are read again afterwards, and what changed is copied.
 * It uses another admin client than {@link NativeGroupOffsetCopier}, which a large renewal must not
 * hold up.
 */
final class NativeOffsetRenewal {
  private static final Logger LOG = LoggerFactory.getLogger(NativeOffsetRenewal.class);

  /** Less than Kafka's shortest {@code offsets.retention.minutes}. */
  private static final long SHORTEST_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(20);

  private static final long LONGEST_PAUSE_NANOS = TimeUnit.HOURS.toNanos(1);

  /** With much state the pause grows, to so many times what a renewal takes. */
  private static final int PAUSE_FACTOR = 100;

  /**
   * The most rounds of re-reading. A group that changes in each is active, so its owner will copy
   * it soon.
   */
  private static final int CORRECTIONS = 3;

  private final KafkaCluster cluster;
  private final GroupShardManager shards;
  private volatile long dueAt = System.nanoTime();
  private volatile long lastTookNanos;

  NativeOffsetRenewal(GroupShardManager shards) {
    this.cluster = shards.cluster;
    this.shards = shards;
  }

  /** Renews the offsets of all groups, at the first call and then after each pause. */
  void renewIfDue() {
    long start = System.nanoTime();
    if (start - dueAt < 0) {
      return;
    }
    dueAt = start + SHORTEST_PAUSE_NANOS;
    renewAll();
    long took = System.nanoTime() - start;
    // The quicker of two, so that a slow start or a passing fault does not put the next one off.
    long pause = PAUSE_FACTOR * Math.min(took, lastTookNanos);
    lastTookNanos = took;
    dueAt = start + Math.max(SHORTEST_PAUSE_NANOS, Math.min(pause, LONGEST_PAUSE_NANOS));
  }

  /**
   * Holds one shard's rows at a time. It fails, and creates nothing, while the groups' topic does
   * not exist.
   */
  private void renewAll() {
    cluster.health().requireReachable();
    String groupsTopic = shards.layout.groupsTopic;
    KafkaFailures.await(cluster.admin().describeTopics(List.of(groupsTopic)).allTopicNames());
    shards.topics.refresh();
    for (int shard = 0; shard < ShardRecordFormat.SHARDS; shard++) {
      var partition = new TopicPartition(groupsTopic, shard);
      var rows = new ShardRowSnapshot();
      try (var reader = rows.reader(cluster.clients(), partition)) {
        renew(reader, partition, rows);
      }
    }
  }

  private void renew(CompactedTopicReader reader, TopicPartition partition, ShardRowSnapshot rows) {
    Set<OffsetRow> written = readOn(reader, partition, rows);
    if (written.isEmpty()) {
      return;
    }
    write(withoutMoved(byGroup(written)));
    for (int round = 0; round < CORRECTIONS; round++) {
      Set<OffsetRow> stored = readOn(reader, partition, rows);
      if (stored.equals(written)) {
        return;
      }
      Set<String> deleted = new HashSet<>(written.stream().map(OffsetRow::group).toList());
      deleted.removeAll(rows.groups());
      awaitAll(cluster.admin().deleteConsumerGroups(deleted).deletedGroups());
      var changed = new HashSet<>(stored);
      changed.removeAll(written);
      write(byGroup(changed));
      written = stored;
    }
  }

  /** Reads up to the last stable offset, and gives all the offsets that are stored then. */
  private Set<OffsetRow> readOn(
      CompactedTopicReader reader, TopicPartition partition, ShardRowSnapshot rows) {
    reader.readTo(
        cluster.internalEndOffset(partition, IsolationLevel.READ_COMMITTED), stalled -> false);
    var offsets = new HashSet<OffsetRow>();
    OffsetRow.forEach(rows, offsets::add);
    return offsets;
  }

  private Map<String, Map<TopicPartition, OffsetAndMetadata>> byGroup(Set<OffsetRow> offsets) {
    return offsets.stream()
        .collect(
            groupingBy(
                OffsetRow::group, collectingAndThen(toList(), shards.nativeGroups::toKafka)));
  }

  /** Keeps the offsets that Kafka has lost, or has just as they are stored. */
  private Map<String, Map<TopicPartition, OffsetAndMetadata>> withoutMoved(
      Map<String, Map<TopicPartition, OffsetAndMetadata>> stored) {
    var copies = NativeGroupOffsetCopier.list(cluster.admin(), stored.keySet());
    var kept = new HashMap<String, Map<TopicPartition, OffsetAndMetadata>>();
    stored.forEach(
        (group, offsets) -> {
          var answer = copies.partitionsToOffsetAndMetadata(group);
          if (KafkaFailures.failureOf(answer) == null) {
            Map<TopicPartition, OffsetAndMetadata> copy = KafkaFailures.await(answer);
            offsets.entrySet().removeIf(own -> differs(copy.get(own.getKey()), own.getValue()));
            kept.put(group, offsets);
          }
        });
    return kept;
  }

  private static boolean differs(@Nullable OffsetAndMetadata copy, OffsetAndMetadata own) {
    return copy != null && copy.offset() != own.offset();
  }

  private void write(Map<String, Map<TopicPartition, OffsetAndMetadata>> groups) {
    var answers = new HashMap<String, KafkaFuture<Void>>();
    groups.forEach(
        (group, offsets) -> {
          if (!offsets.isEmpty()) {
            answers.put(group, cluster.admin().alterConsumerGroupOffsets(group, offsets).all());
          }
        });
    awaitAll(answers);
  }

  /** Kafka refuses a group that native consumers are in, and then keeps its offsets anyway. */
  private static void awaitAll(Map<String, KafkaFuture<Void>> answers) {
    answers.forEach(
        (group, answer) -> {
          Throwable failure = KafkaFailures.failureOf(answer);
          if (failure != null) {
            LOG.debug("Kafka's offsets for group {} were not renewed", group, failure);
          }
        });
  }
}
