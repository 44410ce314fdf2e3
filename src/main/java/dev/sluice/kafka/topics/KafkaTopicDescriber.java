package dev.sluice.kafka.topics;

import dev.sluice.engine.TopicPartition;
import dev.sluice.engine.Topics;
import dev.sluice.engine.Topics.PartitionState;
import dev.sluice.kafka.client.CallDeadline;
import dev.sluice.kafka.client.KafkaClients;
import dev.sluice.kafka.client.KafkaFailures;
import dev.sluice.kafka.client.KafkaTypes;
import dev.sluice.kafka.topics.PartitionOffsetLookup.Watermarks;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.admin.DescribeLogDirsOptions;
import org.apache.kafka.clients.admin.LogDirDescription;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartitionInfo;
import org.jspecify.annotations.Nullable;

/**
 * Describes partitions. An offset or a size is null if its broker does not respond in time, or
 * denies access.
 */
final class KafkaTopicDescriber {
  private static final int WAIT_MS = 3_000;

  private final KafkaClients clients;
  private final PartitionOffsetLookup offsets;

  KafkaTopicDescriber(KafkaClients clients, PartitionOffsetLookup offsets) {
    this.clients = clients;
    this.offsets = offsets;
  }

  Topics.TopicInfo describe(KafkaTopicMetadata known) {
    return describe(List.of(known)).get(0);
  }

  /** Asks each broker once for all of the topics. */
  List<Topics.TopicInfo> describe(List<KafkaTopicMetadata> topics) {
    var partitions = new HashMap<String, List<TopicPartitionInfo>>();
    topics.forEach(known -> partitions.put(known.topic().name(), known.partitions()));
    var answers = ask(partitions);
    var described = new ArrayList<Topics.TopicInfo>();
    for (KafkaTopicMetadata known : topics) {
      List<PartitionState> states = answers.states(known.topic().name(), known.partitions());
      described.add(new Topics.TopicInfo(known.topic(), known.replicationFactor(), states));
    }
    return described;
  }

  List<PartitionState> states(String topic, List<TopicPartitionInfo> partitions) {
    return ask(Map.of(topic, partitions)).states(topic, partitions);
  }

  private BrokerReports ask(Map<String, List<TopicPartitionInfo>> topics) {
    CallDeadline deadline = CallDeadline.after(Duration.ofMillis(WAIT_MS));
    var led = new ArrayList<TopicPartition>();
    var leaders = new HashSet<Integer>();
    for (var topic : topics.entrySet()) {
      for (TopicPartitionInfo info : topic.getValue()) {
        Integer leader = KafkaTopicMetadata.leaderOf(info);
        if (leader != null) {
          led.add(new TopicPartition(topic.getKey(), info.partition()));
          leaders.add(leader);
        }
      }
    }
    var marks = offsets.watermarksAsync(led);
    var options = new DescribeLogDirsOptions().timeoutMs(WAIT_MS);
    var disks = new HashMap<Integer, CompletableFuture<Map<String, LogDirDescription>>>();
    clients
        .admin()
        .describeLogDirs(leaders, options)
        .descriptions()
        .forEach((broker, call) -> disks.put(broker, KafkaFailures.toCompletable(call)));
    return new BrokerReports(deadline.collect(marks), deadline.collect(disks));
  }

  /** What the leaders have reported in time. */
  private record BrokerReports(
      Map<TopicPartition, Watermarks> marks, Map<Integer, Map<String, LogDirDescription>> disks) {
    List<PartitionState> states(String topic, List<TopicPartitionInfo> partitions) {
      var states = new ArrayList<PartitionState>();
      for (TopicPartitionInfo info : partitions) {
        var partition = new TopicPartition(topic, info.partition());
        var folders = disks.getOrDefault(KafkaTopicMetadata.leaderOf(info), Map.of());
        states.add(state(info, marks.get(partition), sizeIn(folders.values(), partition)));
      }
      return states;
    }
  }

  private static PartitionState state(
      TopicPartitionInfo info, @Nullable Watermarks marks, @Nullable Long size) {
    List<Integer> replicas = info.replicas().stream().map(Node::id).toList();
    List<Integer> inSync = info.isr().stream().map(Node::id).toList();
    return new PartitionState(
        info.partition(),
        marks == null ? null : marks.start(),
        marks == null ? null : marks.stableEnd(),
        marks == null ? null : marks.highWatermark(),
        null,
        size,
        KafkaTopicMetadata.leaderOf(info),
        replicas,
        inSync,
        replicas.stream().filter(replica -> !inSync.contains(replica)).toList());
  }

  private static @Nullable Long sizeIn(
      Collection<LogDirDescription> folders, TopicPartition partition) {
    return folders.stream()
        .map(folder -> folder.replicaInfos().get(KafkaTypes.toKafka(partition)))
        .filter(replica -> replica != null && !replica.isFuture())
        .map(replica -> replica.size())
        .findFirst()
        .orElse(null);
  }
}
