package dev.sluice.coordinator;

import dev.sluice.coordinator.machine.TopicLookup;
import java.util.Collection;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The topics as groups see them. They change only in a refresh, which says what changed, so no
 * group can use a topic whose deletion it would never hear of. Refreshes come one at a time.
 */
final class TopicSnapshot implements TopicLookup {
  private final TopicSource source;
  private final Map<String, ReadableTopic> byName = new ConcurrentHashMap<>();
  private final Map<UUID, ReadableTopic> byId = new ConcurrentHashMap<>();
  private volatile long sequence;

  TopicSnapshot(TopicSource source) {
    this.source = source;
  }

  /** Catches up with all topics, and returns the names of those created, grown or deleted. */
  Set<String> refresh() {
    TopicSource.TopicSet listing = source.list();
    var changed = new HashSet<String>();
    var gone = new HashSet<>(byName.keySet());
    for (ReadableTopic topic : listing.topics()) {
      gone.remove(topic.name());
      if (update(topic.name(), topic)) {
        changed.add(topic.name());
      }
    }
    gone.forEach(name -> update(name, null));
    changed.addAll(gone);
    sequence = listing.sequence();
    return changed;
  }

  /** Catches up with the one topic that may have changed, and returns whether it has. */
  boolean refresh(String name) {
    TopicSource.TopicSet listing = source.list(name);
    boolean changed = update(name, listing.topics().stream().findAny().orElse(null));
    sequence = listing.sequence();
    return changed;
  }

  @Override
  public @Nullable ReadableTopic find(String name) {
    return byName.get(name);
  }

  @Override
  public @Nullable ReadableTopic find(UUID id) {
    return byId.get(id);
  }

  @Override
  public Collection<ReadableTopic> all() {
    return byName.values();
  }

  @Override
  public boolean isDeleted(UUID missing) {
    return source.isDeleted(missing);
  }

  @Override
  public long sequence() {
    return sequence;
  }

  /** A topic that is found by its name can always be found by its id. */
  private boolean update(String name, @Nullable ReadableTopic now) {
    ReadableTopic before = byName.get(name);
    boolean sameTopic = before != null && now != null && before.id().equals(now.id());
    if (now == null) {
      byName.remove(name);
    } else if (before != null && sameTopic && before.partitionCount() == now.partitionCount()) {
      return false;
    } else {
      byId.put(now.id(), now);
      byName.put(name, now);
    }
    if (before != null && !sameTopic) {
      byId.remove(before.id());
    }
    return before != null || now != null;
  }
}
