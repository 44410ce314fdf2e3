package dev.sluice.embedded.topics;

import dev.sluice.coordinator.rows.MetadataTableId;
import dev.sluice.coordinator.rows.RowEdits;
import dev.sluice.embedded.log.PartitionLog;
import dev.sluice.embedded.metadata.PartitionRowKey;
import dev.sluice.embedded.metadata.StoredCounter;
import dev.sluice.embedded.metadata.TopicRow;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Limits;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.TopicConfig;
import dev.sluice.engine.TopicSetting;
import dev.sluice.engine.Topics;
import dev.sluice.memory.StateMemory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Creates, changes and deletes topics. Each call holds this object's lock until its journal entry
 * is applied, so it is checked against the result of the one before.
 */
public final class TopicAdmin {
  final TopicCatalog catalog;

  private final TopicDirectoryNames directoryNames;
  private final Limits limits;
  private final Supplier<UUID> ids;
  private final Function<Supplier<RowEdits>, CompletableFuture<Void>> journal;

  public TopicAdmin(
      TopicCatalog catalog,
      TopicDirectoryNames directoryNames,
      Limits limits,
      Supplier<UUID> ids,
      Function<Supplier<RowEdits>, CompletableFuture<Void>> journal) {
    this.catalog = catalog;
    this.directoryNames = directoryNames;
    this.limits = limits;
    this.ids = ids;
    this.journal = journal;
  }

  public synchronized OpenTopic create(String name, int partitions, Map<String, String> settings) {
    TopicConfig config = configure(catalog.defaults, settings, List.of());
    if (catalog.find(name) != null) {
      throw ErrorCode.TOPIC_EXISTS
          .because("Topic '" + name + "' already exists. Use it, or choose another name.")
          .at("name");
    }
    List<TopicRow.Growth> growth = grow(List.of(), 0, partitions);
    UUID id = ids.get();
    StateMemory.Reservation room = catalog.reserve(name, 0, partitions);
    try (room) {
      store(new TopicRow(id, name, directoryNames.claim(name, id), growth, config.overrides()));
    }
    return catalog.get(name);
  }

  public synchronized OpenTopic alter(String name, Topics.TopicUpdate update) {
    OpenTopic topic = catalog.get(name);
    TopicRow row = topic.row();
    TopicConfig config = configure(topic.topic().config(), update.config(), update.resetConfig());
    int partitions = Objects.requireNonNullElse(update.partitions(), row.partitionCount());
    List<TopicRow.Growth> growth = grow(row.growth(), row.partitionCount(), partitions);
    StateMemory.Reservation room = catalog.reserve(name, row.partitionCount(), partitions);
    try (room) {
      store(new TopicRow(row.id(), name, row.directoryName(), growth, config.overrides()));
    }
    return topic;
  }

  /** Records the deletion. The files go later. */
  public synchronized void delete(String name) {
    OpenTopic topic = catalog.get(name);
    TopicRow row = topic.row();
    RowEdits edits = row.put(new RowEdits(), MetadataTableId.DELETED_TOPICS);
    edits.delete(MetadataTableId.TOPICS, TopicRow.key(row.id()));
    SluiceException.await(
        journal.apply(
            () -> {
              topic.markDeleting();
              return edits;
            }));
    catalog.notifyListeners(name);
  }

  /** Moves log starts up, each to an offset that is at most its high watermark. */
  public synchronized void advanceStarts(Map<PartitionLog, Long> starts) {
    var edits = new RowEdits();
    starts.forEach(
        (log, offset) -> {
          if (!log.isClosed() && offset > log.logStartOffset()) {
            PartitionRowKey.of(log.identity()).putLogStart(edits, offset);
          }
        });
    if (!edits.isEmpty()) {
      SluiceException.await(journal.apply(() -> edits));
    }
  }

  private void store(TopicRow row) {
    long sequence =
        Math.max(catalog.sequence(), row.growth().get(row.growth().size() - 1).sequence());
    RowEdits edits =
        row.put(StoredCounter.CATALOG.put(new RowEdits(), sequence), MetadataTableId.TOPICS);
    SluiceException.await(journal.apply(() -> edits));
    catalog.notifyListeners(row.name());
  }

  private List<TopicRow.Growth> grow(List<TopicRow.Growth> growth, int from, int to) {
    if (to == from) {
      return growth;
    }
    if (to < from) {
      throw Refusals.partitionsOnlyGrow(from);
    }
    if (to > limits.topicPartitions()) {
      throw Refusals.limitExceeded(
              "partitions in one topic", limits.topicPartitions(), "topic-partitions")
          .at("partitions");
    }
    if (to - from > limits.partitions() - catalog.partitionCount.get()) {
      throw Refusals.limitExceeded("partitions in all", limits.partitions(), "partitions")
          .at("partitions");
    }
    var grown = new ArrayList<>(growth);
    grown.add(new TopicRow.Growth(to, catalog.sequence() + 1));
    return grown;
  }

  private static TopicConfig configure(
      TopicConfig config, Map<String, String> set, List<String> reset) {
    TopicConfig changed = config.with(set, reset);
    if (changed.number(TopicSetting.MIN_INSYNC_REPLICAS) > 1) {
      throw ErrorCode.INVALID_REQUEST
          .because(
              "The embedded engine keeps one copy, so min.insync.replicas must be 1. Replicas need the Kafka engine.")
          .at("config.min.insync.replicas");
    }
    return changed;
  }
}
