package dev.sluice.embedded.consumer;

import dev.sluice.embedded.storage.Catalog;
import dev.sluice.embedded.storage.OpenTopic;
import dev.sluice.engine.Topic;
import dev.sluice.group.Logs;
import dev.sluice.group.PartitionId;
import dev.sluice.log.PartitionLog;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The catalog as groups see it. It changes only in {@link #refresh}, which names what changed, so
 * no group can meet a topic whose deletion it would never hear of.
 */
final class KnownTopics implements Logs {
  private final Catalog catalog;
  private volatile Snapshot snapshot = new Snapshot(Map.of(), Map.of(), 0);

  KnownTopics(Catalog catalog) {
    this.catalog = catalog;
  }

  /**
   * Catches up, and returns the names of topics created, grown or deleted. One caller at a time.
   */
  Set<String> refresh() {
    Snapshot before = snapshot;
    var after = new Snapshot(new HashMap<>(), new HashMap<>(), catalog.sequence());
    var changed = new HashSet<String>();
    for (OpenTopic open : catalog.all()) {
      Topic topic = open.topic();
      Entry entry = before.byId().get(topic.id());
      if (entry == null || entry.partitionCount() != topic.partitionCount()) {
        entry = new Entry(topic.id(), topic.name(), topic.partitionCount(), open);
        changed.add(topic.name());
      }
      after.byName().put(topic.name(), entry);
      after.byId().put(topic.id(), entry);
    }
    before.byName().keySet().stream()
        .filter(name -> !after.byName().containsKey(name))
        .forEach(changed::add);
    snapshot = after;
    return changed;
  }

  /** Null once the topic is deleted. */
  @Nullable PartitionLog log(PartitionId partition) {
    Entry entry = find(partition.topicId());
    return entry == null ? null : entry.open().log(partition.partition());
  }

  @Override
  public @Nullable Entry find(String name) {
    return snapshot.byName().get(name);
  }

  @Override
  public @Nullable Entry find(UUID id) {
    return snapshot.byId().get(id);
  }

  @Override
  public Collection<Entry> all() {
    return snapshot.byName().values();
  }

  @Override
  public long sequence() {
    return snapshot.sequence();
  }

  private record Snapshot(Map<String, Entry> byName, Map<UUID, Entry> byId, long sequence) {}

  record Entry(UUID id, String name, int partitionCount, OpenTopic open) implements TopicLog {
    @Override
    public long logStartOffset(int partition) {
      return open.log(partition).logStartOffset();
    }

    @Override
    public long highWatermark(int partition) {
      return open.log(partition).highWatermark();
    }

    @Override
    public long createdSequence(int partition) {
      return open.createdSequence(partition);
    }
  }
}
