package dev.sluice.kafka.topics;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.NewRecords;
import dev.sluice.engine.Producers.Acks;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.Topic;
import dev.sluice.engine.TopicConfig;
import dev.sluice.engine.TopicSetting;
import dev.sluice.kafka.client.TopicIdSupportCheck;
import dev.sluice.record.BatchFormat;
import dev.sluice.record.Varint;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartitionInfo;
import org.jspecify.annotations.Nullable;

/**
 * A topic as the cluster described it.
 *
 * @param partitions in the order of their numbers
 */
public record KafkaTopicMetadata(Topic topic, List<TopicPartitionInfo> partitions) {
  static KafkaTopicMetadata of(TopicDescription description, Config config) {
    var inherited = new HashMap<String, String>();
    var overrides = new HashMap<String, String>();
    for (ConfigEntry entry : config.entries()) {
      if (entry.value() != null) {
        boolean own = entry.source() == ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG;
        (own ? overrides : inherited).put(entry.name(), entry.value());
      }
    }
    List<TopicPartitionInfo> partitions =
        description.partitions().stream()
            .sorted(Comparator.comparingInt(TopicPartitionInfo::partition))
            .toList();
    return new KafkaTopicMetadata(
        new Topic(
            TopicIdSupportCheck.of(description.topicId()),
            description.name(),
            partitions.size(),
            TopicConfig.reported(inherited, overrides)),
        partitions);
  }

  /** Refuses records that Kafka would refuse or delete at once, so that none of them is sent. */
  void requireWritable(NewRecords records, Acks acks) {
    int limit = topic.config().maxMessageBytes();
    for (int i = 0; i < records.count(); i++) {
      int framed = framedSize(records.bodyLength(i));
      if (framed > limit) {
        throw ErrorCode.RECORD_TOO_LARGE.because(
            ("Record %s has %s bytes with Kafka's framing, and topic '%s' takes at most %s. Make it"
                    + " smaller, or raise the topic's max.message.bytes.")
                .formatted(i, framed, topic.name(), limit));
      }
      requireLeader(records.partition(i));
    }
    requireRetained(records);
    requireInSync(records, acks);
  }

  /** Kafka counts retention from a record's own timestamp, however lately it arrived. */
  private void requireRetained(NewRecords records) {
    if (topic.config().logAppendTime()) {
      return;
    }
    long oldest = retainedFrom(topic.config(), System.currentTimeMillis());
    for (int i = 0; i < records.count(); i++) {
      long timestamp = records.timestamp(i);
      if (timestamp != NewRecords.NO_TIMESTAMP && timestamp < oldest) {
        throw ErrorCode.LIMIT_EXCEEDED.because(
            ("Record %s has the timestamp %s (%s), which is older than the retention.ms of topic"
                    + " '%s', so Kafka would delete it at once. A timestamp counts milliseconds."
                    + " Leave it out, or raise retention.ms from %s (-1 keeps all).")
                .formatted(
                    i,
                    timestamp,
                    Instant.ofEpochMilli(timestamp),
                    topic.name(),
                    topic.config().value(TopicSetting.RETENTION_MS)));
      }
    }
  }

  /** The oldest timestamp that Kafka keeps under some settings. */
  public static long retainedFrom(TopicConfig config, long now) {
    long retention = config.number(TopicSetting.RETENTION_MS);
    return config.deletes() && retention >= 0 ? now - retention : Long.MIN_VALUE;
  }

  /** Refuses records for a partition that has fewer replicas in sync than they need. */
  void requireInSync(NewRecords records, Acks acks) {
    if (acks != Acks.ALL) {
      return;
    }
    long wanted = topic.config().number(TopicSetting.MIN_INSYNC_REPLICAS);
    for (int i = 0; i < records.count(); i++) {
      TopicPartitionInfo partition = partition(records.partition(i));
      long needed = Math.min(wanted, partition.replicas().size());
      if (partition.isr().size() < needed && leaderOf(partition) != null) {
        throw ErrorCode.NOT_ENOUGH_REPLICAS.because(
            ("Partition %s-%s has %s of its replicas in sync, and min.insync.replicas is %s. Try"
                    + " again when more brokers are in sync.")
                .formatted(topic.name(), partition.partition(), partition.isr().size(), needed));
      }
    }
  }

  void requireLeader(int partition) {
    if (leaderOf(partition(partition)) == null) {
      throw ErrorCode.ENGINE_UNAVAILABLE.because(
          "Partition %s-%s has no leader. Try again when one of its brokers is back."
              .formatted(topic.name(), partition));
    }
  }

  TopicPartitionInfo partition(int number) {
    if (number >= partitions.size()) {
      throw Refusals.partitionNotFound(topic.name(), number, partitions.size());
    }
    return partitions.get(number);
  }

  int replicationFactor() {
    return partition(0).replicas().size();
  }

  static @Nullable Integer leaderOf(TopicPartitionInfo partition) {
    Node leader = partition.leader();
    return leader == null || leader.id() < 0 ? null : leader.id();
  }

  /** The size of a batch that holds only this record, which is what a broker measures. */
  private static int framedSize(int bodyLength) {
    int record = 3 + bodyLength; // Attributes, timestamp delta and offset delta take a byte each.
    return BatchFormat.HEADER_BYTES + Varint.sizeOf(record) + record;
  }
}
