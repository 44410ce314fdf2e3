package dev.sluice.kafka.groups;

import dev.sluice.engine.ErrorCode;
import dev.sluice.kafka.client.CompactedTopicReader;
import dev.sluice.kafka.client.InternalTopic;
import dev.sluice.kafka.client.KafkaCluster;
import dev.sluice.kafka.client.KafkaFailures;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;

/** The topic that holds the shards' rows: it creates it, reads it and loads a shard from it. */
record ShardStore(KafkaCluster cluster, ShardLayout layout) {
  /**
   * The role of this package's clients, whose calls then never queue behind a slow change of
   * topics.
   */
  static final String ROLE = "groups";

  /** Short, since a fetch that an open transaction holds up is the cue to fence it. */
  private static final Duration FETCH_WAIT = Duration.ofMillis(25);

  static ShardStore of(KafkaCluster cluster) {
    var topics = cluster.clients().internalTopics();
    var layout =
        new ShardLayout(
            topics.name(InternalTopic.GROUPS),
            topics.name(InternalTopic.DIRECTORY),
            cluster.options().namespace());
    return new ShardStore(cluster, layout);
  }

  /** Creates the groups' topic and the directory's if need be. A success is cached. */
  void ensureTopics() {
    cluster.clients().internalTopics().ensure(InternalTopic.DIRECTORY);
    if (cluster.clients().internalTopics().ensure(InternalTopic.GROUPS) < ShardLayout.SHARDS) {
      throw ErrorCode.ENGINE_UNAVAILABLE.because(
          "The topic %s needs %s partitions. Add the missing ones, and restart Sluice."
              .formatted(layout.groupsTopic, ShardLayout.SHARDS));
    }
  }

  /** The end of everything acknowledged, open transactions included. */
  long highWatermark(TopicPartition partition) {
    return cluster.await(cluster.clients().endOffset(partition, IsolationLevel.READ_UNCOMMITTED));
  }

  /** Adds a shard's committed records to {@code rows}. */
  CompactedTopicReader reader(TopicPartition partition, ShardRows rows) {
    return new CompactedTopicReader(
        cluster.clients(),
        partition,
        IsolationLevel.READ_COMMITTED,
        FETCH_WAIT,
        row -> rows.apply(row.key(), row.value()));
  }

  /**
   * Reads a shard whose former owner has been fenced, and fences every producer enrolled in it. An
   * id is enrolled before its transaction writes to the shard, so even a read that such a
   * transaction holds up has seen the id.
   */
  ShardRows load(int shard) {
    var partition = new TopicPartition(layout.groupsTopic, shard);
    var rows = new ShardRows();
    var fenced = new HashSet<String>();
    try (var reader = reader(partition, rows)) {
      int fencedBefore;
      do { // A producer may have written until it was fenced, so each fence is followed by a read.
        fencedBefore = fenced.size();
        reader.readTo(
            highWatermark(partition),
            stalled -> !stalled.isZero() && fence(rows.enrolled(), fenced));
        fence(rows.enrolled(), fenced);
      } while (fenced.size() > fencedBefore);
    }
    return rows;
  }

  /** Returns whether any id was left to fence. */
  private boolean fence(Set<String> enrolled, Set<String> fenced) {
    List<String> ids = enrolled.stream().filter(id -> !fenced.contains(id)).toList();
    if (!ids.isEmpty()) {
      KafkaFailures.await(cluster.clients().admin(ROLE).fenceProducers(ids).all());
    }
    return fenced.addAll(ids);
  }
}
