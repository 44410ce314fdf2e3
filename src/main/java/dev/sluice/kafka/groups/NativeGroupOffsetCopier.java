package dev.sluice.kafka.groups;

import static dev.sluice.kafka.client.KafkaFailures.failureOf;
import static java.util.Objects.requireNonNull;

import dev.sluice.coordinator.Coordinator;
import dev.sluice.coordinator.machine.PartitionId;
import dev.sluice.coordinator.rows.OffsetRow;
import dev.sluice.coordinator.rows.RowSource;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Names;
import dev.sluice.engine.SluiceException;
import dev.sluice.kafka.client.KafkaCluster;
import dev.sluice.kafka.client.KafkaFailures;
import dev.sluice.kafka.client.KafkaTypeConversions;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsResult;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.GroupNotEmptyException;
import org.apache.kafka.common.errors.RetriableException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Copies each group's offsets to Kafka's own consumer group of the same name, so that Kafka's tools
 * show the lag and a native consumer can carry on. The copy follows the commit, and never delays
 * it.
 */
final class NativeGroupOffsetCopier {
  private static final Logger LOG = LoggerFactory.getLogger(NativeGroupOffsetCopier.class);

  private final KafkaCluster cluster;
  private final KafkaTopicCache topics;
  private final Object copying = new Object();

  /** Each partition's latest offset that is still to be copied, by group. Guarded by this. */
  private Map<String, Map<PartitionId, OffsetRow>> pending = new HashMap<>();

  /** Groups whose last copy was refused, so that each is logged once. Guarded by copying. */
  private final Set<String> refused = new HashSet<>();

  NativeGroupOffsetCopier(KafkaCluster cluster, KafkaTopicCache topics) {
    this.cluster = cluster;
    this.topics = topics;
  }

  /**
   * Starts a group that Sluice does not have from Kafka's offsets, if there are any.
   *
   * @param ifInUse the refusal for a group that native consumers are in
   */
  void inherit(Coordinator coordinator, String group, ErrorCode ifInUse) {
    if (coordinator.hasGroup(group)) {
      return;
    }
    var description = admin().describeConsumerGroups(List.of(group)).all();
    var committed = admin().listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata();
    if (KafkaFailures.is(failureOf(description), GroupIdNotFoundException.class)) {
      return;
    }
    if (KafkaFailures.await(description).values().stream().anyMatch(g -> !g.members().isEmpty())) {
      throw inUse(ifInUse, group);
    }
    coordinator.inherit(group, KafkaTypeConversions.fromKafka(KafkaFailures.await(committed)));
  }

  /** Deletes Kafka's group, which would otherwise be inherited again. */
  void delete(String group) {
    synchronized (copying) {
      Throwable failure = failureOf(admin().deleteConsumerGroups(List.of(group)).all());
      if (failure != null && !KafkaFailures.is(failure, GroupIdNotFoundException.class)) {
        throw KafkaFailures.is(failure, GroupNotEmptyException.class)
            ? inUse(ErrorCode.GROUP_ACTIVE, group)
            : KafkaFailures.of(failure);
      }
      refused.remove(group);
      synchronized (this) {
        pending.remove(group);
      }
    }
  }

  /**
   * Deletes a copy that a {@link NativeOffsetRenewal} wrote between {@link #delete} and the
   * deletion of the rows. A later renewal sees that deletion itself. This neither blocks nor fails.
   */
  CompletableFuture<Void> deleteAgain(String group) {
    return KafkaFailures.toCompletable(admin().deleteConsumerGroups(List.of(group)).all())
        .exceptionally(nothingToDelete -> null);
  }

  /** Queues the offsets among some durable rows for the next {@link #copy}. It does not block. */
  synchronized void copyLater(RowSource rows, Predicate<String> ofGroup) {
    OffsetRow.forEach(
        rows,
        row -> {
          if (ofGroup.test(row.group())) {
            pendingOf(row.group()).put(new PartitionId(row.topicId(), row.partition()), row);
          }
        });
  }

  /** Copies the pending offsets. Those that fail for a transient reason stay pending. */
  void copy() {
    synchronized (copying) {
      Map<String, Map<PartitionId, OffsetRow>> round = takePending();
      var answers = new HashMap<String, KafkaFuture<Void>>();
      round.forEach(
          (group, rows) ->
              answers.put(
                  group, admin().alterConsumerGroupOffsets(group, toKafka(rows.values())).all()));
      for (String group : round.keySet()) {
        Throwable failure = failureOf(requireNonNull(answers.get(group)));
        if (failure == null) {
          refused.remove(group);
        } else if (KafkaFailures.is(failure, RetriableException.class)) {
          requeue(group, requireNonNull(round.get(group)));
        } else if (refused.add(group)) {
          LOG.warn(
              "Kafka's own offsets for group {} are falling behind. Are native consumers in it? {}",
              group,
              failure.toString());
        }
      }
    }
  }

  private synchronized Map<String, Map<PartitionId, OffsetRow>> takePending() {
    Map<String, Map<PartitionId, OffsetRow>> taken = pending;
    pending = new HashMap<>();
    return taken;
  }

  private synchronized void requeue(String group, Map<PartitionId, OffsetRow> rows) {
    rows.forEach(pendingOf(group)::putIfAbsent);
  }

  private Map<PartitionId, OffsetRow> pendingOf(String group) {
    return pending.computeIfAbsent(group, name -> new HashMap<>());
  }

  /** Leaves out topics that have been deleted. */
  Map<TopicPartition, OffsetAndMetadata> toKafka(Collection<OffsetRow> rows) {
    var offsets = new HashMap<TopicPartition, OffsetAndMetadata>();
    for (OffsetRow row : rows) {
      var offset = new OffsetAndMetadata(row.offset(), row.metadata());
      topics
          .partition(new PartitionId(row.topicId(), row.partition()))
          .ifPresent(known -> offsets.put(KafkaTypeConversions.toKafka(known.name), offset));
    }
    return offsets;
  }

  /** Asks for all of Kafka's offsets of some groups, without blocking. */
  static ListConsumerGroupOffsetsResult list(Admin admin, Collection<String> groups) {
    var all = new HashMap<String, ListConsumerGroupOffsetsSpec>();
    groups.forEach(group -> all.put(group, new ListConsumerGroupOffsetsSpec()));
    return admin.listConsumerGroupOffsets(all);
  }

  private static SluiceException inUse(ErrorCode code, String group) {
    return code.because(
        "Native Kafka consumers are in the group %s. Stop them, or use another group."
            .formatted(Names.quote(group)));
  }

  private Admin admin() {
    return cluster.clients().admin("native-groups");
  }
}
