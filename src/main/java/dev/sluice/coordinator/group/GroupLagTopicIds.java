package dev.sluice.coordinator.group;

import dev.sluice.coordinator.machine.TopicLookup;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The ids of the topics that a group reads or last read. They are stored with the group, so that
 * its lag still counts them when its members have gone without a commit.
 */
final class GroupLagTopicIds {
  /** How many topics that are missing, and may come back, are kept. */
  private static final int MAX_MISSING = 1_000;

  private final TopicLookup logs;
  private final GroupMemory memory;

  /** Null for a group that was stored without them, until it reads a topic. */
  private @Nullable List<UUID> stored = List.of();

  /** What is to be stored next, if anything has been added or replaced. The oldest come first. */
  private @Nullable Set<UUID> pending;

  GroupLagTopicIds(TopicLookup logs, GroupMemory memory) {
    this.memory = memory;
    this.logs = logs;
  }

  @Nullable List<UUID> stored() {
    return stored;
  }

  void restore(@Nullable List<UUID> ids) {
    int added = (ids == null ? 0 : ids.size()) - (stored == null ? 0 : stored.size());
    memory.charge((long) added * GroupMemory.READ_TOPIC_BYTES);
    stored = ids;
  }

  void add(UUID id) {
    if (pending == null) {
      pending = new LinkedHashSet<>(stored == null ? List.of() : stored);
    }
    pending.add(id);
  }

  void replace(Collection<UUID> ids) {
    pending = new LinkedHashSet<>(ids);
  }

  /** Makes the pending ids the stored ones, and returns whether that is a change. */
  boolean flush() {
    Set<UUID> ids = pending;
    pending = null;
    if (ids == null || (stored != null && stored.size() == ids.size() && ids.containsAll(stored))) {
      return false;
    }
    var missing = new ArrayList<UUID>();
    for (UUID id : List.copyOf(ids)) {
      if (logs.find(id) == null && logs.isDeleted(id)) {
        ids.remove(id);
      } else if (logs.find(id) == null) {
        missing.add(id);
      }
    }
    missing.subList(0, Math.max(0, missing.size() - MAX_MISSING)).forEach(ids::remove);
    restore(List.copyOf(ids));
    return true;
  }
}
