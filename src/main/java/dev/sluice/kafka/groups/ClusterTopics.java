package dev.sluice.kafka.groups;

import static java.util.Objects.requireNonNull;

import dev.sluice.coordinator.TopicSource;
import dev.sluice.engine.Interest;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.TopicPartition;
import dev.sluice.group.PartitionId;
import dev.sluice.group.TopicPattern;
import dev.sluice.kafka.KafkaLogs;
import dev.sluice.memory.StateMemory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The cluster's topics, in memory. A group decides under its lock and cannot ask Kafka then, so
 * each request first refreshes what its answer will rest on.
 */
final class ClusterTopics implements TopicSource {
  /** How long a request waits for bounds that it can do without. */
  private static final Duration BRIEFLY = Duration.ofSeconds(1);

  /** With its entries in the coordinators of all shards. */
  private static final int TOPIC_BYTES = 1_700;

  /** With its watch on the cluster. */
  private static final int PARTITION_BYTES = 640;

  private final KafkaLogs logs;
  private final StateMemory memory;
  private final Runnable onChange;
  private final SharedCall listing;
  private volatile Snapshot snapshot =
      new Snapshot(0, new ConcurrentHashMap<>(), new ConcurrentHashMap<>());
  private long chargedBytes; // Guarded by this, as are changes of the snapshot.

  private record Snapshot(
      long sequence, Map<UUID, KnownTopic> byId, Map<String, KnownTopic> byName) {}

  ClusterTopics(KafkaLogs logs, StateMemory memory, Executor threads, Runnable onChange) {
    this.logs = logs;
    this.memory = memory;
    this.onChange = onChange;
    listing = new SharedCall(this::listAgain, threads);
  }

  @Override
  public Listing list() {
    Snapshot now = snapshot;
    return new Listing(now.sequence(), now.byId().values());
  }

  @Override
  public Listing list(String name) {
    Snapshot now = snapshot;
    return new Listing(now.sequence(), Stream.ofNullable(now.byName().get(name)).toList());
  }

  static long heapBytesOf(String name, int partitions) {
    return TOPIC_BYTES + StateMemory.sizeOf(name) + (long) PARTITION_BYTES * partitions;
  }

  /**
   * Takes in a topic that this replica has created, and has the groups told before any other
   * change.
   */
  synchronized void add(KafkaLogs.Listed created, Runnable tellGroups) {
    Snapshot before = snapshot;
    if (before.byId().containsKey(created.id())) {
      return;
    }
    KnownTopic topic = grow(null, created, before.sequence() + 1);
    before.byId().put(topic.id(), topic);
    KnownTopic namesake = before.byName().put(topic.name(), topic);
    if (namesake != null) {
      before.byId().remove(namesake.id());
    }
    snapshot = new Snapshot(before.sequence() + 1, before.byId(), before.byName());
    charge(heapBytesOf(topic.name(), topic.partitionCount()));
    tellGroups.run();
  }

  /**
   * Sequences count what this process has seen, so a stored one says only "before all that". With
   * {@code latest}, a partition that appeared while nobody owned the group starts at its beginning.
   */
  @Override
  public long restoreSequence(long stored) {
    return 0;
  }

  /**
   * A broker that lags leaves out a new topic, or shows an earlier one of its name. So no listing
   * proves a deletion, and neither does the loss of the permission to see a topic.
   */
  @Override
  public boolean isDeleted(UUID missing) {
    return logs.wasDeletedHere(missing);
  }

  /** Returns once the groups know of every topic created, grown or deleted before now. */
  void refresh() {
    SluiceException.await(listing.request());
  }

  /** Refreshes the topics, and the bounds of the partitions that an interest stands for. */
  void refresh(Interest interest) {
    if (interest instanceof Interest.Nothing) {
      return;
    }
    refresh();
    if (interest instanceof Interest.ByHand byHand) {
      refreshBounds(byHand.partitions().stream());
      return;
    }
    Predicate<String> wanted =
        interest instanceof Interest.Matching matching
            ? TopicPattern.filterOf(matching)
            : new HashSet<>(((Interest.Named) interest).topics())::contains;
    refreshBounds(
        snapshot.byId().values().stream()
            .filter(topic -> wanted.test(topic.name()))
            .flatMap(topic -> topic.partitions().stream())
            .map(partition -> partition.name));
  }

  /** Passes over partitions that are not known. */
  void refreshBounds(Stream<TopicPartition> partitions) {
    Map<TopicPartition, KnownPartition> known = new HashMap<>();
    partitions.forEach(name -> find(name).ifPresent(partition -> known.put(name, partition)));
    if (!known.isEmpty()) {
      logs.bounds(known.keySet())
          .forEach((name, bounds) -> requireNonNull(known.get(name)).learn(bounds));
    }
  }

  /**
   * Waits briefly and never refuses, so that a partition without a leader stops no other.
   *
   * @return the partitions whose bounds are now fresh
   */
  Set<TopicPartition> tryRefreshBounds(Stream<KnownPartition> partitions) {
    Map<TopicPartition, KnownPartition> known = new HashMap<>();
    partitions.forEach(partition -> known.put(partition.name, partition));
    var learnt = new HashMap<TopicPartition, CompletableFuture<Boolean>>();
    logs.askBounds(known.keySet())
        .forEach(
            (name, answer) ->
                learnt.put(
                    name,
                    answer
                        .thenAccept(requireNonNull(known.get(name))::learn)
                        .thenApply(done -> true)));
    return Lags.answered(learnt, BRIEFLY).keySet();
  }

  Optional<KnownTopic> topic(String name) {
    return Optional.ofNullable(snapshot.byName().get(name));
  }

  Optional<KnownTopic> topic(UUID id) {
    return Optional.ofNullable(snapshot.byId().get(id));
  }

  Optional<KnownPartition> find(TopicPartition name) {
    return partitionOf(snapshot.byName().get(name.topic()), name.partition());
  }

  Optional<KnownPartition> find(PartitionId id) {
    return partitionOf(snapshot.byId().get(id.topicId()), id.partition());
  }

  private static Optional<KnownPartition> partitionOf(@Nullable KnownTopic topic, int partition) {
    return topic == null || partition < 0 || partition >= topic.partitionCount()
        ? Optional.empty()
        : Optional.of(topic.partitions().get(partition));
  }

  private void listAgain() {
    long began = snapshot.sequence();
    Set<String> names = Set.copyOf(snapshot.byName().keySet());
    Map<String, KafkaLogs.Listed> listed = new HashMap<>();
    logs.topics().forEach(topic -> listed.put(topic.name(), topic));
    if (!listed.keySet().containsAll(names)) {
      // A missing topic rewinds its consumers, so it is worth a second opinion.
      logs.topics().forEach(topic -> listed.put(topic.name(), topic));
    }
    replaceAll(listed, began);
  }

  private synchronized void replaceAll(Map<String, KafkaLogs.Listed> listed, long began) {
    Snapshot before = snapshot;
    for (KnownTopic topic : before.byId().values()) {
      if (topic.createdSequence(0) > began) { // It was added after the listing began.
        listed.put(
            topic.name(), new KafkaLogs.Listed(topic.id(), topic.name(), topic.partitionCount()));
      }
    }
    var after =
        new Snapshot(before.sequence() + 1, new ConcurrentHashMap<>(), new ConcurrentHashMap<>());
    boolean changed = listed.size() != before.byId().size();
    for (KafkaLogs.Listed each : listed.values()) {
      KnownTopic topic = before.byId().get(each.id());
      if (topic == null || topic.partitionCount() < each.partitionCount()) {
        topic = grow(topic, each, after.sequence());
        changed = true;
      }
      after.byId().put(topic.id(), topic);
      after.byName().put(topic.name(), topic);
    }
    if (changed) {
      snapshot = after;
      charge(
          after.byId().values().stream()
                  .mapToLong(topic -> heapBytesOf(topic.name(), topic.partitionCount()))
                  .sum()
              - chargedBytes);
      onChange.run();
    }
  }

  private void charge(long bytes) {
    chargedBytes += bytes;
    memory.charge(bytes);
  }

  private KnownTopic grow(@Nullable KnownTopic known, KafkaLogs.Listed to, long sequence) {
    var partitions = new ArrayList<KnownPartition>(known == null ? List.of() : known.partitions());
    while (partitions.size() < to.partitionCount()) {
      var name = new TopicPartition(to.name(), partitions.size());
      partitions.add(new KnownPartition(logs, to.id(), name, sequence));
    }
    return new KnownTopic(to.id(), to.name(), partitions);
  }
}
