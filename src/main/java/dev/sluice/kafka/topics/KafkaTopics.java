package dev.sluice.kafka.topics;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.sluice.engine.EngineStats.TopicState;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Page;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.Topic;
import dev.sluice.engine.TopicPartition;
import dev.sluice.engine.Topics;
import dev.sluice.engine.concurrent.WorkerPool;
import dev.sluice.kafka.client.KafkaCluster;
import dev.sluice.kafka.client.KafkaOptions;
import dev.sluice.kafka.client.KafkaTypeConversions;
import dev.sluice.kafka.client.TopicIdSupportCheck;
import dev.sluice.memory.StateMemory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartitionInfo;
import org.jspecify.annotations.Nullable;

/** The cluster's topics, whoever made them, except those whose names are reserved. */
public final class KafkaTopics implements Topics {
  private final KafkaCluster cluster;
  private final TopicMetadataCache metadata;
  private final PartitionOffsetLookup offsets;
  private final KafkaTopicAdmin admin;
  private final KafkaTopicDescriber describer;
  private final WorkerPool workers;
  private final List<OwnChangeListener> changeListeners = new CopyOnWriteArrayList<>();
  private final List<Consumer<TopicPartition>> trimListeners = new CopyOnWriteArrayList<>();

  /**
   * Hears of this replica's own changes to topics, once {@link #listAll} shows them. It is called
   * on the request's thread before the response, with no lock held.
   */
  public interface OwnChangeListener {
    /** Asked beforehand: the heap that it needs if the topic gains so many partitions. */
    default long bytesToFollow(String name, int addedPartitions) {
      return 0;
    }

    default void created(ListedTopic topic) {
      changed();
    }

    /** Any other change. */
    void changed();
  }

  /** A topic's identity and size. */
  public record ListedTopic(UUID id, String name, int partitionCount) {}

  public KafkaTopics(KafkaCluster cluster) {
    this.cluster = cluster;
    workers = cluster.workers().topics();
    metadata = new TopicMetadataCache(cluster);
    offsets = new PartitionOffsetLookup(cluster, metadata);
    admin = new KafkaTopicAdmin(cluster, metadata);
    describer = new KafkaTopicDescriber(cluster.clients(), offsets);
  }

  public TopicMetadataCache metadata() {
    return metadata;
  }

  public PartitionOffsetLookup offsets() {
    return offsets;
  }

  /** Calls the listener after this replica has created, altered or deleted a topic. */
  public void onChange(OwnChangeListener listener) {
    changeListeners.add(listener);
  }

  /** Calls the listener after this replica has deleted records. */
  public void onTrim(Consumer<TopicPartition> listener) {
    trimListeners.add(listener);
  }

  @Override
  public CompletableFuture<TopicInfo> create(NewTopic topic) {
    return workers.change(() -> createNow(topic));
  }

  @Override
  public CompletableFuture<Page<Topic>> list(
      @Nullable String after, int limit, Predicate<String> shown) {
    return workers.query(() -> page(after, limit, shown).map(KafkaTopicMetadata::topic));
  }

  @Override
  public CompletableFuture<Page<TopicInfo>> listDescribed(
      @Nullable String after, int limit, Predicate<String> shown) {
    return workers.query(
        () -> {
          Page<KafkaTopicMetadata> page = page(after, limit, shown);
          return new Page<>(describer.describe(page.items(), partition -> true), page.next());
        });
  }

  private Page<KafkaTopicMetadata> page(
      @Nullable String after, int limit, Predicate<String> shown) {
    Stream<String> names = names().filter(name -> after == null || name.compareTo(after) > 0);
    Page<String> page = Page.of(names.filter(shown).sorted().iterator(), limit, name -> name);
    var found = metadata.loadAsync(page.items());
    var topics = new ArrayList<KafkaTopicMetadata>();
    for (String name : page.items()) {
      ifShown(requireNonNull(found.get(name))).flatMap(known -> known).ifPresent(topics::add);
    }
    return new Page<>(topics, page.next());
  }

  /** Every topic, without its settings. */
  public List<ListedTopic> listAll() {
    return describeAll()
        .map(
            t ->
                new ListedTopic(
                    TopicIdSupportCheck.of(t.topicId()), t.name(), t.partitions().size()))
        .toList();
  }

  /** Whether this replica has lately deleted a topic, or is doing so. */
  public boolean wasDeletedHere(UUID id) {
    return admin.hasDeleted(id);
  }

  /** How well each topic is replicated. */
  public List<TopicState> states() {
    return describeAll().map(KafkaTopics::replicationOf).toList();
  }

  @Override
  public CompletableFuture<Topic> get(String name) {
    return metadata
        .getIfRecent(name)
        .map(known -> completedFuture(known.topic()))
        .orElseGet(() -> workers.query(() -> metadata.get(name).topic()));
  }

  @Override
  public CompletableFuture<TopicInfo> describe(String name) {
    return workers.query(() -> describer.describe(metadata.load(name)));
  }

  @Override
  public CompletableFuture<TopicInfo> alter(String name, TopicUpdate alteration) {
    return workers.change(() -> alterNow(name, alteration));
  }

  @Override
  public CompletableFuture<Void> delete(String name) {
    return workers.run(
        () -> {
          admin.delete(name);
          changeListeners.forEach(OwnChangeListener::changed);
        });
  }

  @Override
  public CompletableFuture<PartitionState> partition(TopicPartition partition) {
    return workers.query(() -> stateOf(partition));
  }

  private PartitionState stateOf(TopicPartition partition) {
    KafkaTopicMetadata known = metadata.load(partition.topic());
    TopicPartitionInfo info = known.partition(partition.partition());
    return describer.describe(List.of(known), info::equals).get(0).partitions().get(0);
  }

  @Override
  public CompletableFuture<PartitionState> deleteRecords(TopicPartition partition, long before) {
    return workers.change(() -> trim(partition, before));
  }

  private PartitionState trim(TopicPartition partition, long before) {
    PartitionOffsetLookup.Watermarks marks = offsets.watermarks(partition);
    if (before > marks.highWatermark()) {
      throw marks.outOfRange(partition, before).at("before");
    }
    if (before > marks.start()) {
      if (!metadata.get(partition.topic()).topic().config().deletes()) {
        throw ErrorCode.INVALID_REQUEST.because(
            "Kafka deletes records only where cleanup.policy has 'delete'. Change the topic's policy.");
      }
      var cut =
          Map.of(KafkaTypeConversions.toKafka(partition), RecordsToDelete.beforeOffset(before));
      cluster.await(cluster.admin().deleteRecords(cut).all());
      trimListeners.forEach(listener -> listener.accept(partition));
    }
    return stateOf(partition);
  }

  private TopicInfo createNow(NewTopic topic) {
    try (var unused = reserve(topic.name(), topic.partitions())) {
      TopicInfo created = describer.describe(admin.create(topic));
      var listed =
          new ListedTopic(created.topic().id(), topic.name(), created.topic().partitionCount());
      changeListeners.forEach(listener -> listener.created(listed));
      return created;
    }
  }

  private TopicInfo alterNow(String name, TopicUpdate alteration) {
    Integer partitions = alteration.partitions();
    int added = partitions == null ? 0 : partitions - metadata.load(name).topic().partitionCount();
    try (var unused = reserve(name, added)) {
      TopicInfo altered = describer.describe(admin.alter(name, alteration));
      changeListeners.forEach(OwnChangeListener::changed);
      return altered;
    }
  }

  /**
   * An invalid number of partitions reserves nothing, so that it is refused as invalid and not for
   * lack of heap.
   */
  private StateMemory.Reservation reserve(String name, int addedPartitions) {
    KafkaOptions options = cluster.options();
    long bytes = 0;
    if (addedPartitions > 0 && addedPartitions <= options.limits().topicPartitions()) {
      for (OwnChangeListener listener : changeListeners) {
        bytes += listener.bytesToFollow(name, addedPartitions);
      }
    }
    return options.memory().reserve(bytes, "these partitions and the groups that would read them");
  }

  private static TopicState replicationOf(TopicDescription topic) {
    List<TopicPartitionInfo> all = topic.partitions();
    long behind = all.stream().filter(each -> each.isr().size() < each.replicas().size()).count();
    long offline = all.stream().filter(each -> KafkaTopicMetadata.leaderOf(each) == null).count();
    return new TopicState(topic.name(), all.size(), (int) behind, (int) offline, null);
  }

  private Stream<TopicDescription> describeAll() {
    return cluster.admin().describeTopics(names().toList()).topicNameValues().values().stream()
        .flatMap(answer -> ifShown(answer).stream());
  }

  private Stream<String> names() {
    cluster.health().requireReachable();
    return cluster.await(cluster.admin().listTopics().names()).stream()
        .filter(name -> !name.startsWith("__"));
  }

  /** Nothing for a topic that has gone since it was listed, or that Sluice may not look at. */
  private <T> Optional<T> ifShown(Future<T> answer) {
    try {
      return Optional.of(cluster.await(answer));
    } catch (SluiceException e) {
      if (e.code() == ErrorCode.TOPIC_NOT_FOUND || e.code() == ErrorCode.FORBIDDEN) {
        return Optional.empty();
      }
      throw e;
    }
  }
}
