package dev.sluice.embedded.powerloss;

import dev.sluice.embedded.log.PartitionLog;
import dev.sluice.embedded.topics.OpenTopic;
import dev.sluice.embedded.topics.TopicCatalog;
import dev.sluice.embedded.write.JournaledStorage;
import dev.sluice.engine.Topic;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * What clients have sent, been told and read. It knows nothing of files, journal or checkpoints.
 */
final class StorageModel {
  private final Map<String, TopicModel> topics = new TreeMap<>();
  private final Set<UUID> deletedIds = new HashSet<>();
  private final CommitsModel commits = new CommitsModel();
  private final List<QueuedRequest> requests = new ArrayList<>();
  private @Nullable String clusterId;

  List<TopicModel> topics() {
    topics.values().stream()
        .filter(TopicModel::isDeleted)
        .forEach(topic -> deletedIds.add(topic.id()));
    topics.values().removeIf(TopicModel::isDeleted);
    return List.copyOf(topics.values());
  }

  void add(TopicModel topic) {
    topics.put(topic.name(), topic);
  }

  void add(QueuedRequest request) {
    requests.add(request);
  }

  CommitsModel commits() {
    return commits;
  }

  /** The system's cache is gone, and with it the promise of {@code acks=1}. */
  void cacheLost() {
    requests.forEach(QueuedRequest::cacheLost);
  }

  /** A clean shutdown writes all that was queued, whatever its {@code acks}. */
  void shutDownCleanly() {
    requests.forEach(request -> request.answered(RequestOutcome.DURABLE));
  }

  /** Checks all that storage holds after a restart. What it shows then counts as read. */
  void check(JournaledStorage storage, long now, Random random) {
    BrokenPromise.require(
        clusterId == null || clusterId.equals(storage.clusterId()),
        "The data directory was set up anew");
    clusterId = storage.clusterId();
    TopicCatalog catalog = storage.catalog();
    topics().forEach(topic -> topic.settle(catalog.find(topic.name())));
    for (OpenTopic found : catalog.all()) {
      Topic topic = found.topic();
      BrokenPromise.require(
          topics.containsKey(topic.name()) && !deletedIds.contains(topic.id()),
          "A deleted topic is back",
          topic.name());
    }
    forEachLog(catalog, (partition, log) -> partition.checkBounds(log, now));
    commits.check(storage);
    requests.forEach(QueuedRequest::checkAfterRestart);
    requests.clear();
    forEachLog(catalog, (partition, log) -> partition.checkAll(log, now, random));
  }

  private void forEachLog(TopicCatalog catalog, BiConsumer<PartitionModel, PartitionLog> check) {
    for (TopicModel topic : topics()) {
      for (PartitionModel partition : topic.partitions()) {
        check.accept(partition, catalog.get(topic.name()).log(partition.index()));
      }
    }
  }
}
