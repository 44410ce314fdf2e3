package dev.sluice.coordinator;

import dev.sluice.group.Logs;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The topics as groups see them. They change only in {@link #refresh}, which names what changed, so
 * no group can meet a topic whose deletion it would never hear of.
 */
final class KnownTopics implements Logs {
  private final TopicSource source;
  private volatile Snapshot snapshot = new Snapshot(Map.of(), Map.of(), 0);

  KnownTopics(TopicSource source) {
    this.source = source;
  }

  /**
   * Catches up, and returns the names of topics created, grown or deleted. One caller at a time.
   */
  Set<String> refresh() {
    Snapshot before = snapshot;
    TopicSource.Listing listing = source.list();
    var after = new Snapshot(new HashMap<>(), new HashMap<>(), listing.sequence());
    var changed = new HashSet<String>();
    for (ReadableTopic topic : listing.topics()) {
      ReadableTopic entry = before.byId().get(topic.id());
      if (entry == null || entry.partitionCount() != topic.partitionCount()) {
        entry = topic;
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

  @Override
  public @Nullable ReadableTopic find(String name) {
    return snapshot.byName().get(name);
  }

  @Override
  public @Nullable ReadableTopic find(UUID id) {
    return snapshot.byId().get(id);
  }

  @Override
  public Collection<ReadableTopic> all() {
    return snapshot.byName().values();
  }

  @Override
  public boolean isDeleted(UUID missing) {
    return source.isDeleted(missing);
  }

  @Override
  public long sequence() {
    return snapshot.sequence();
  }

  private record Snapshot(
      Map<String, ReadableTopic> byName, Map<UUID, ReadableTopic> byId, long sequence) {}
}
